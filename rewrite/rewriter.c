#include "rewrite/rewriter.h"

#include "ptx/coarse.h"
#include "ptx/linkage.h"
#include "rewrite/clone.h"
#include "rewrite/selection.h"
#include "rewrite/site.h"
#include "support/map.h"

// A licence holds for the kernels that were selected when it was granted.
typedef struct {
    Licence licence;
    Section section;
} Assumption;

typedef struct {
    Arena *arena;
    const RewriteOptions *options;
    Diagnostics *diagnostics;
    Rewrite rewrite;
    const PtxFile *original;
    Section section; // the latest
    VEC(Assumption) assumptions;
    NameMap kernels_seen;
    Strings *options_by_module;
} Rewriter;

// One try at one step, over the whole file.
typedef struct {
    Arena *arena;
    const Step *step;
    StepOutcome outcome;
    int64_t *shared_added;    // for the module in hand
    uint32_t *peaks;          // likewise
    uint32_t callee_licences; // likewise: those that every selected kernel has
    const char *linking;      // likewise
    Strings options;          // likewise: those for ptxas
    Edits edits;
    Edits clones; // if there are any, they are made first and the step is tried again
    bool is_again;
} Pass;

static bool is_named(const Rewriter *rewriter, const Section *section, const Function *function) {
    return limits_allow(&rewriter->options->kernels, function) &&
           section_has(section, rewriter->rewrite.draft.file, function);
}

// A kernel's coarsened copy takes its place.
static bool is_selected(const Rewriter *rewriter, const Section *section,
                        const Function *function) {
    const Function *original = original_of_coarse(function);
    return (is_named(rewriter, section, function) ||
            (original && is_named(rewriter, section, original))) &&
           !coarsening_of(function->module, function->name).kernel;
}

static IdList selected_functions(Arena *arena, const Rewriter *rewriter, const Module *module) {
    IdVec selected = {0};
    VEC_EACH (function, &module->functions)
        if (is_selected(rewriter, &rewriter->section, *function))
            VEC_PUSH(arena, &selected, (*function)->index);
    return AS_LIST(selected);
}

static void remember_kernel(Rewriter *rewriter, const Function *kernel) {
    if (name_map_get(&rewriter->kernels_seen, slice_of(kernel->name)) != NONE)
        return;
    const char *name = string_copy(rewriter->arena, kernel->name);
    *name_map_slot(rewriter->arena, &rewriter->kernels_seen, slice_of(name)) = 0;
    VEC_PUSH(rewriter->arena, &rewriter->rewrite.kernels_selected, name);
}

// A bit for each licence that all of these kernels have.
static uint32_t licences_of(const Rewriter *rewriter, const Module *module, IdList kernels) {
    uint32_t licences = 0;
    VEC_EACH (assumption, &rewriter->assumptions) {
        bool holds = true;
        EACH_ID (kernel, kernels)
            holds = holds &&
                    is_selected(rewriter, &assumption->section, module->functions.items[kernel]);
        licences |= (uint32_t)holds << assumption->licence;
    }
    return licences;
}

static void drop_name(Strings *names, const char *name) {
    uint32_t kept = 0;
    VEC_EACH (each, names)
        if (!string_is(*each, name))
            names->items[kept++] = *each;
    names->count = kept;
}

static void apply_to_function(Rewriter *rewriter, Pass *pass, const Reach *reach,
                              const Function *function) {
    Arena analyses = {0};
    uint32_t licences = function->is_kernel
                            ? licences_of(rewriter, function->module, (IdList){&function->index, 1})
                            : pass->callee_licences;
    Site site = {.arena = pass->arena,
                 .draft = &rewriter->rewrite.draft,
                 .step = pass->step,
                 .any_fusion = licences & 1U << LICENCE_ANY_FUSION,
                 .force = rewriter->options->force,
                 .no_alias = licences & 1U << LICENCE_NO_ALIAS,
                 .dynamic_shared = rewriter->options->dynamic_shared,
                 .architectures = AS_LIST(rewriter->options->architectures),
                 .linking = pass->linking,
                 .registers_set = &rewriter->rewrite.registers_set,
                 .reach = reach,
                 .shared_added = pass->shared_added,
                 .peaks = pass->peaks,
                 .module_options = &pass->options,
                 .function = function,
                 .facts = facts_new(&analyses, function),
                 .editor = {.arena = pass->arena, .function = function, .edits = &pass->edits},
                 .copies = &pass->clones,
                 .has_copied = pass->is_again,
                 .outcome = &pass->outcome};
    if (site.any_fusion)
        VEC_PUSH(rewriter->arena, &rewriter->rewrite.any_fusion,
                 string_copy(rewriter->arena, function->name));
    if (pass->step->spec->sets_registers)
        VEC_PUSH(rewriter->arena, &rewriter->rewrite.registers_set,
                 string_copy(rewriter->arena, function->name));
    if (pass->step->spec->frees_registers)
        drop_name(&rewriter->rewrite.registers_set, function->name);
    pass->step->spec->apply(&site);
    declare_temporaries(&site.editor);
    arena_free(&analyses);
}

static const char *why_linked(Arena *arena, const Rewriter *rewriter, const Module *module) {
    if (rewriter->options->is_relocatable)
        return "this is built with -rdc or ptxas -c";
    const Symbol *symbol = symbol_to_link(module);
    return symbol ? format_string(arena, "this module needs -rdc for %.*s", SLICE_ARG(symbol->name))
                  : NULL;
}

// An option reaches the functions that are not selected too, each with the licences that it has.
static void keep_options(Rewriter *rewriter, const Pass *pass, const Module *module,
                         Strings *kept) {
    VEC_EACH (option, &pass->options)
        strings_add_once(rewriter->arena, kept, *option);
    rewriter->rewrite.draft.options = rewriter->options_by_module;
    VEC_EACH (function, &module->functions)
        if (licences_of(rewriter, module, (IdList){&(*function)->index, 1}) &
            1U << LICENCE_ANY_FUSION)
            VEC_PUSH(rewriter->arena, &rewriter->rewrite.any_fusion,
                     string_copy(rewriter->arena, (*function)->name));
}

static void apply_to_module(Rewriter *rewriter, Pass *pass, uint32_t number) {
    const Module *module = rewriter->rewrite.draft.file->modules.items[number];
    uint32_t acted_before = pass->outcome.acted_on;
    pass->options = rewriter->options_by_module[number];
    VEC_SEAL(pass->arena, &pass->options);
    pass->linking = why_linked(pass->arena, rewriter, module);
    Reach reach = reach_of(pass->arena, module,
                           (ReachRules){selected_functions(pass->arena, rewriter, module),
                                        .is_relocatable = pass->linking,
                                        .is_for_roots = pass->step->spec->sizes_by_block});
    pass->shared_added = ARENA_ARRAY(pass->arena, int64_t, module->functions.count);
    pass->peaks = none_array(pass->arena, module->functions.count);
    pass->callee_licences = licences_of(rewriter, module, AS_LIST(reach.roots));
    bool *edited = ARENA_ARRAY(pass->arena, bool, module->functions.count);
    EACH_ID (index, reach.reached) {
        const Function *function = module->functions.items[index];
        if (pass->outcome.refusal.message ||
            (!function->is_kernel && pass->step->spec->extent == ON_KERNELS))
            continue;
        if (function->is_kernel)
            remember_kernel(rewriter, function);
        uint32_t edits_before = pass->edits.count;
        apply_to_function(rewriter, pass, &reach, function);
        edited[index] = pass->edits.count > edits_before;
    }
    if (pass->step->spec->sets_option && pass->outcome.acted_on > acted_before)
        keep_options(rewriter, pass, module, &rewriter->options_by_module[number]);

    Uncopyable stuck = clone_shared(pass->arena, &reach, edited, &pass->clones);
    if (stuck.function && !pass->outcome.refusal.message)
        pass->outcome.refusal =
            (Remark){stuck.why, draft_nearest_origin(&rewriter->rewrite.draft,
                                                     stuck.function->name_span.begin)};
    // The step says whether it would have acted there.
    EACH_ID (index, reach.left_out)
        apply_to_function(rewriter, pass, &reach, module->functions.items[index]);
}

static void tell(Rewriter *rewriter, Severity severity, const Step *step, Remark remark) {
    const Source *source = rewriter->rewrite.draft.original;
    const char *verdict = severity == SEVERITY_ERROR ? "refused" : "forced";
    Slice text = slice_trim(source_slice(source, source_line_span(source, remark.line)));
    uint32_t begin = (uint32_t)(text.data - source->text.data);
    // With no line to show, the section tells which of several equal steps it is.
    bool has_section = rewriter->section.step && !step->spec->selects_kernels;
    if (remark.line)
        diagnose_at(rewriter->diagnostics, severity, source,
                    (Span){begin, begin + (uint32_t)text.length}, "`%s` is %s: %s", step->text,
                    verdict, remark.message);
    else
        diagnose(rewriter->diagnostics, severity, source->name, "`%s`%s%s is %s: %s", step->text,
                 has_section ? " for " : "",
                 has_section ? selection_text(rewriter->arena, rewriter->section.step) : "",
                 verdict, remark.message);
}

static StepResult refused(Rewriter *rewriter, const Step *step, Remark remark) {
    tell(rewriter, SEVERITY_ERROR, step, remark);
    return (StepResult){.reason = string_copy(rewriter->arena, remark.message)};
}

static bool commit(Rewriter *rewriter, Edits *edits) {
    if (!edits->count)
        return true;
    Rewrite *rewrite = &rewriter->rewrite;
    Arena storage = {0};
    Draft next;
    if (!draft_apply(&storage, &rewrite->draft, edits, rewrite->results.count + 1, &next,
                     rewriter->diagnostics)) {
        arena_free(&storage);
        return false;
    }
    arena_free(&rewrite->storage);
    rewrite->storage = storage;
    rewrite->draft = next;
    return true;
}

static const char *summarize(Arena *arena, const StepOutcome *outcome) {
    Buffer text = {.arena = arena};
    if (outcome->unit)
        buffer_print(&text, "%u %s%s", outcome->acted_on, outcome->unit, plural(outcome->acted_on));
    if (outcome->detail)
        buffer_print(&text, "%s%s", text.length ? "; " : "", outcome->detail);
    if (outcome->passed_over.message)
        buffer_print(&text, "%snot all of it: %s", text.length ? "; " : "",
                     outcome->passed_over.message);
    if (outcome->forced.count)
        buffer_print(&text, "%sforced, so results may change", text.length ? "; " : "");
    return text.length ? buffer_string(&text) : NULL;
}

static Effects keep_effects(Arena *arena, const Effects *effects) {
    Effects kept = *effects;
    VEC_SEAL(arena, &kept);
    VEC_EACH (effect, &kept) {
        effect->function = string_copy(arena, effect->function);
        effect->cure = effect->cure ? string_copy(arena, effect->cure) : NULL;
        VEC_SEAL(arena, &effect->earlier);
        VEC_SEAL(arena, &effect->later);
    }
    return kept;
}

static Remark why_idle(const Step *step, const StepOutcome *outcome) {
    if (outcome->passed_over.message)
        return outcome->passed_over;
    bool is_nowhere = outcome->sought_place && !outcome->found_place;
    return (Remark){
        is_nowhere ? "there is no instruction at that place" : step->spec->nothing_found, 0};
}

static const StepResult internal_error = {.reason = "internal error"};

static StepResult edit(Rewriter *rewriter, Arena *scratch, const Step *step) {
    enum { MOST_WARNINGS = 5 };
    Pass pass = {0};
    do {
        pass = (Pass){.arena = scratch, .step = step, .is_again = pass.clones.count};
        for (uint32_t module = 0; module < rewriter->original->modules.count; module++)
            apply_to_module(rewriter, &pass, module);
        if (pass.outcome.refusal.message)
            return refused(rewriter, step, pass.outcome.refusal);
        if (!commit(rewriter, &pass.clones))
            return internal_error;
    } while (pass.clones.count);

    const StepOutcome *outcome = &pass.outcome;
    if (!outcome->acted_on)
        return refused(rewriter, step, why_idle(step, outcome));
    for (uint32_t i = 0; i < MIN(outcome->forced.count, MOST_WARNINGS); i++)
        tell(rewriter, SEVERITY_WARNING, step, outcome->forced.items[i]);
    // These quote the draft, which the commit frees.
    StepResult result = {true, summarize(rewriter->arena, outcome),
                         keep_effects(rewriter->arena, &outcome->effects), outcome->chosen};
    VEC_SEAL(rewriter->arena, &result.chosen);
    return commit(rewriter, &pass.edits) ? result : internal_error;
}

static StepResult select_kernels(Rewriter *rewriter, Arena *scratch, const Step *step) {
    rewriter->section = section_of(rewriter->arena, rewriter->original, step);
    VEC_EACH (module, &rewriter->rewrite.draft.file->modules)
        if (selected_functions(scratch, rewriter, *module).count)
            return (StepResult){.applied = true};
    Strings others = {0};
    add_fingerprints_by_name(scratch, step, &rewriter->options->kernels, rewriter->original,
                             &others);
    return refused(rewriter, step,
                   (Remark){format_string(scratch, "no kernel matches%s",
                                          other_fingerprints_text(scratch, &others)),
                            0});
}

static StepResult apply_step(Rewriter *rewriter, const Step *step) {
    Arena scratch = {0};
    StepResult result = {.applied = true};
    if (step->spec->selects_kernels)
        result = select_kernels(rewriter, &scratch, step);
    else if (step->spec->apply)
        result = edit(rewriter, &scratch, step);
    if (step->spec->grants)
        VEC_PUSH(rewriter->arena, &rewriter->assumptions,
                 (Assumption){step->spec->grants, rewriter->section});
    arena_free(&scratch);
    return result;
}

Rewrite rewrite_file(Arena *arena, const PtxFile *file, const Script *script,
                     const RewriteOptions *options, Diagnostics *diagnostics) {
    Rewriter rewriter = {.arena = arena,
                         .options = options,
                         .diagnostics = diagnostics,
                         .original = file,
                         .options_by_module = ARENA_ARRAY(arena, Strings, file->modules.count),
                         .rewrite = {.draft = draft_of_original(file), .succeeded = true}};
    Rewrite *rewrite = &rewriter.rewrite;
    for (uint32_t i = 0; i < script->count && rewrite->succeeded; i++) {
        VEC_PUSH(arena, &rewrite->results, apply_step(&rewriter, &script->items[i]));
        rewrite->succeeded = VEC_LAST(&rewrite->results).applied;
    }
    return *rewrite;
}
