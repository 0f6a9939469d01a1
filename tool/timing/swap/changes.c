#include "tool/timing/swap/changes.h"

#include "analysis/kernel_fingerprint.h"
#include "ptx/coarse.h"
#include "ptx/short_names.h"
#include "tool/arithmetic/across_releases.h"
#include "tool/guards/checked_rewrite.h"
#include "tool/timing/swap/image/assemble.h"
#include "tool/timing/swap/image/same_bits.h"
#include "tool/toolchain/tools.h"

typedef struct {
    const PartedPlan *plan;
    Makeup *makeup;
    Arena *arena;
    const UnitWork *work;
    const bool *enabled;
    Changes *changes;
} Changer;

static ModuleVersion *version_of(Arena *arena, const PtxFile *file) {
    return version_new(arena, (Lineage){.draft = draft_of_original(file)}, 0);
}

// Of the copies of a template, one that was edited by hand counts, and else the first.
static void touch(Changer *changer, const char *function, const char *what) {
    Changes *changes = changer->changes;
    uint32_t *owner = name_map_slot(changer->arena, &changes->owners, slice_of(function));
    if (*owner == NONE || changer->work->edited)
        *owner = (uint32_t)(changer->work->unit - changer->makeup->units.items);
    uint32_t *index = name_map_slot(changer->arena, &changes->touched, slice_of(function));
    if (*index == NONE) {
        *index = changes->what.count;
        VEC_PUSH(changer->arena, &changes->what, what);
    } else if (!strstr(changes->what.items[*index], what)) {
        changes->what.items[*index] =
            format_string(changer->arena, "%s; %s", changes->what.items[*index], what);
    }
}

static void spare(Changer *changer, const char *function, Spared spared) {
    uint32_t *slot = name_map_slot(changer->arena, &changer->changes->spared, slice_of(function));
    *slot = *slot == SPARED_ALL ? SPARED_ALL : spared;
}

// What was edited by hand is the user's affair. The file's other functions must keep their bits.
static void note_hand_edits(Changer *changer) {
    const UnitWork *work = changer->work;
    const Module *edited = work->start->modules.items[0];
    ModuleVersion *original =
        work->unit->file ? version_of(changer->arena, work->unit->file) : NULL;
    Strings differing = {0}, all = {0};
    VEC_EACH (function, &edited->functions) {
        const Function *twin = original ? version_function(original, (*function)->name) : NULL;
        VEC_PUSH(changer->arena, &all, (*function)->name);
        if (!twin || kernel_fingerprint(twin) != kernel_fingerprint(*function))
            VEC_PUSH(changer->arena, &differing, (*function)->name);
    }
    VEC_EACH (name, differing.count ? &differing : &all)
        touch(changer, slice_copy(changer->arena, name_before_coarsening(*name)),
              work->edited->name);
    VEC_EACH (name, &differing)
        spare(changer, *name, SPARED_ALL);
}

static bool is_taken(const Changer *changer, uint32_t section) {
    return changer->enabled[section] && changer->work->has_section[section];
}

// A kernel that no section selects has changed with a callee, or else has just an option.
static const char *steps_of(Changer *changer, const Function *function, const Strings *options,
                            bool is_edited) {
    Buffer own = {.arena = changer->arena}, all = {.arena = changer->arena};
    for (uint32_t i = 0; i < changer->plan->sections.count; i++) {
        const ScriptSection *section = &changer->plan->sections.items[i];
        if (!is_taken(changer, i) || !section->edits)
            continue;
        buffer_print(&all, "%s%s", all.length ? "; " : "", section->edits);
        if (function && section_selects(changer->plan, section, function))
            buffer_print(&own, "%s%s", own.length ? "; " : "", section->edits);
    }
    Buffer *text = own.length || !is_edited ? &own : &all;
    VEC_EACH (option, options)
        if (!text->length)
            buffer_print(text, WITH_ITS_MODULE ", for ptxas %s", *option);
        else if (!strstr(buffer_string(text), *option))
            buffer_print(text, "; its module has ptxas %s", *option);
    return buffer_string(text);
}

static void note_steps(Changer *changer, const Draft *draft) {
    Strings options = draft_options(draft, 0);
    ModuleVersion *before = version_of(changer->arena, changer->work->start),
                  *after = version_of(changer->arena, draft->file);
    const bool *is_changed = changed_functions(before, after);
    VEC_EACH (function, &after->module->functions) {
        bool is_edited = runs_any(after, *function, is_changed);
        if (!is_edited && !options.count)
            continue;
        const char *name = slice_copy(changer->arena, name_before_coarsening((*function)->name));
        touch(changer, name,
              steps_of(changer, version_function(before, name), &options, is_edited));
        if (is_edited && !changer->makeup->cubin.length && first_choice(after, *function).function)
            strings_add_once(changer->arena, &changer->changes->notes,
                             "the driver compiles this program's PTX itself, and the last bits "
                             "were checked only with ptxas");
    }
}

static Script taken_steps(Changer *changer) {
    Script script = {0};
    bool edits = false;
    for (uint32_t i = 0; i < changer->plan->sections.count; i++) {
        const ScriptSection *section = &changer->plan->sections.items[i];
        if (!is_taken(changer, i))
            continue;
        edits |= section->edits != NULL;
        VEC_EACH (step, &section->steps)
            VEC_PUSH(changer->arena, &script, *step);
        VEC_EACH (function, &changer->work->start->modules.items[0]->functions)
            if (section->allows_any_fusion && section_selects(changer->plan, section, *function))
                spare(changer, (*function)->name, SPARED_ROUNDING);
    }
    return edits ? script : (Script){0};
}

// The driver gets the option too. What ptxas makes of it says nothing of the driver's assembler, so
// the bits must not depend on the assembler at all.
static bool driver_may_take_options(Changer *changer, const Draft *draft,
                                    Diagnostics *diagnostics) {
    Arena *arena = changer->arena;
    Strings options = draft_options(draft, 0);
    if (changer->makeup->cubin.length || !options.count || changer->plan->force)
        return true;
    ModuleVersion *version = version_of(arena, changer->work->start);
    VEC_EACH (function, &version->module->functions) {
        if (!(*function)->is_kernel ||
            name_map_get(&changer->changes->spared, slice_of((*function)->name)) != NONE)
            continue;
        OpenChoices choices = open_choices(version, *function);
        InstructionIn choice = choices.open.function ? choices.open : choices.to_read;
        if (choice.function)
            return fail(diagnostics, STATUS_BAD_INPUT,
                        "`ptxas %s` is refused: the driver compiles this PTX itself, and `%s` in "
                        "%s may then give other last bits; build the program for this GPU, or put "
                        "`assume any-fusion` above the first `kernel` step",
                        options.items[0],
                        instruction_text(arena, choice.function, choice.instruction),
                        name_in_message(arena, (*function)->name));
    }
    return true;
}

static Draft apply_steps(Changer *changer, const Script *script, Diagnostics *diagnostics) {
    Arena *arena = changer->arena;
    Makeup *makeup = changer->makeup;
    Session *session = makeup->session;
    Unit *unit = changer->work->unit;
    if (!unit_assembler(makeup, unit, diagnostics).ptxas)
        return (Draft){0};
    RewriteOptions options = {.kernels = changer->plan->limits,
                              .force = changer->plan->force,
                              .dynamic_shared = dynamic_shared_of(&session->settings, unit->input)};
    Baseline baseline;
    baseline_init(&baseline, session, changer->work->start,
                  compilations_of_input(session, arena, unit->input));
    CheckedRewrite checked = rewrite_and_check(arena, &baseline, script, &options, diagnostics);
    if (!checked.rewrite.succeeded && !baseline.nvdisasm) // It may yet be installed.
        diagnostics->status = STATUS_TOOL_FAILED;
    // The pins and holds that an option brings to other kernels are no steps of theirs.
    Draft by_steps = checked.rewrite.draft;
    if (checked.rewrite.succeeded && by_steps.options)
        by_steps =
            rewrite_unchecked(arena, &baseline, script, &options, &(Diagnostics){.arena = arena})
                .draft;
    baseline_free(&baseline);
    if (!checked.rewrite.succeeded)
        return (Draft){0};
    VEC_EACH (note, &checked.notes)
        VEC_PUSH(arena, &changer->changes->notes, *note);
    VEC_EACH (name, &checked.rewrite.any_fusion)
        spare(changer, *name, SPARED_ROUNDING);
    if (!driver_may_take_options(changer, &checked.rewrite.draft, diagnostics))
        return (Draft){0};
    note_steps(changer, &by_steps);
    return checked.rewrite.draft;
}

Draft change_unit(const PartedPlan *plan, Makeup *makeup, const UnitWork *work, const bool *enabled,
                  Changes *changes, Diagnostics *diagnostics) {
    Changer changer = {plan, makeup, makeup->arena, work, enabled, changes};
    if (work->edited)
        note_hand_edits(&changer);
    Script script = taken_steps(&changer);
    return script.count ? apply_steps(&changer, &script, diagnostics)
                        : draft_of_original(work->start);
}

Draft with_options_alone(const PartedPlan *plan, Makeup *makeup, const UnitWork *work,
                         const bool *enabled, Diagnostics *diagnostics) {
    UnitWork unedited = {work->unit, .start = work->unit->file, work->has_section};
    Changes unused = {0};
    Changer changer = {plan, makeup, makeup->arena, &unedited, enabled, &unused};
    Script all = taken_steps(&changer), script = {0};
    VEC_EACH (step, &all)
        if (step->spec->sets_option || !step->spec->apply)
            VEC_PUSH(makeup->arena, &script, *step);
    return script_sets_option(&script) ? apply_steps(&changer, &script, diagnostics)
                                       : draft_of_original(unedited.start);
}
