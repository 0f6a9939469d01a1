#include "tool/apply/build_steps.h"

#include "rewrite/selection.h"
#include "tool/apply/selections.h"
#include "tool/guards/checked_rewrite.h"
#include "tool/toolchain/tools.h"

bool check_no_line_places(const Script *script, const char *why, Diagnostics *diagnostics) {
    VEC_EACH (step, script)
        if (step_has_place(step, PLACE_LINE))
            return fail(diagnostics, STATUS_BAD_INPUT,
                        "`%s` is refused: %s, so its line numbers mean nothing; name a label, or "
                        "FILE:LINE in the source",
                        step->text, why);
    return true;
}

static bool check_launches_stay(Arena *arena, const Script *script, Diagnostics *diagnostics) {
    VEC_EACH (step, script)
        if (step->spec->changes_launch)
            return fail(
                diagnostics, STATUS_BAD_INPUT,
                "`%s` is refused: it needs another launch, and a build leaves the host code "
                "as it is; use `ptxlive run`, or in the source, %s",
                step->text,
                step->spec->in_source(&(SourceQuery){arena, step, .language = IN_CUDA}));
    return true;
}

bool build_steps_init(BuildSteps *steps, Session *session, const Script *script, bool force) {
    *steps = (BuildSteps){.session = session,
                          .script = script,
                          .force = force,
                          .was_used = ARENA_ARRAY(session->arena, bool, script->count)};
    return check_launches_stay(session->arena, script, session->diagnostics) &&
           check_no_line_places(script, "a build makes new PTX each time", session->diagnostics);
}

static Script steps_for(BuildSteps *steps, Arena *arena, const PtxFile *file) {
    Script taken = {0};
    bool applies = selects_any(steps->session, arena, file, NULL);
    for (uint32_t i = 0; i < steps->script->count; i++) {
        const Step *step = &steps->script->items[i];
        if (step->spec->selects_kernels)
            applies = selects_any(steps->session, arena, file, step);
        if (applies)
            VEC_PUSH(arena, &taken, *step);
        steps->was_used[i] |= applies;
    }
    return taken;
}

static void remember(BuildSteps *steps, const char *source, const PtxFile *file, bool is_touched) {
    Arena *arena = steps->session->arena;
    SourceOutcome *outcome = NULL;
    VEC_EACH (known, &steps->sources)
        outcome = string_is(known->source, source) ? known : outcome;
    if (!outcome) {
        VEC_PUSH(arena, &steps->sources, (SourceOutcome){.source = string_copy(arena, source)});
        outcome = &VEC_LAST(&steps->sources);
    }
    outcome->is_touched |= is_touched;
    if (!is_touched)
        strings_add_once(arena, &outcome->untouched_targets,
                         target_name(arena, module_target(file->modules.items[0])));
}

static void confirm(Arena *arena, const char *source, const Script *script,
                    const CheckedRewrite *checked, Diagnostics *confirmations) {
    const Rewrite *rewrite = &checked->rewrite;
    const char *target = target_name(arena, module_target(rewrite->draft.file->modules.items[0]));
    const char *scope = "";
    for (uint32_t i = 0; i < script->count; i++) {
        const Step *step = &script->items[i];
        const char *detail = rewrite->results.items[i].reason;
        if (step->spec->selects_kernels)
            scope = format_string(arena, " to %s", selection_text(arena, step));
        else
            diagnose(confirmations, SEVERITY_NOTE, source, "%s: applied `%s`%s%s%s", target,
                     step->text, scope, detail ? ": " : "", detail ? detail : "");
    }
    VEC_EACH (note, &checked->notes)
        diagnose(confirmations, SEVERITY_NOTE, source, "%s: %s", target, *note);
}

// The check needs the ptxas that nvcc will run, which is the first on nvcc's own PATH.
static bool find_ptxas(const BuildSteps *steps) {
    Session *session = steps->session;
    if (session->ptxas_path)
        return true;
    session->settings.ptxas =
        tool_in_folders(session->arena, nvcc_setting(steps->plan, "PATH"), "ptxas");
    return session_find_ptxas(session);
}

// PTX that is only embedded or written out is checked for its own target.
static Compilations compilations_of(Session *session, Arena *arena, const NvccPlan *plan,
                                    const PtxFile *file) {
    Input built = {.ptxas_options = plan->ptxas_options};
    VEC_EACH (assembly, &plan->assemblies) {
        bool is_wanted = target_equals(assembly->code, module_target(file->modules.items[0]));
        VEC_EACH (target, &built.targets)
            is_wanted &= !target_equals(*target, assembly->gpu);
        if (is_wanted)
            VEC_PUSH(arena, &built.targets, assembly->gpu);
    }
    return compilations_of_input(session, arena, &built);
}

// Of this file's PTX, or with NULL of any.
static bool makes_machine_code(const NvccPlan *plan, const PtxFile *file) {
    VEC_EACH (assembly, &plan->assemblies)
        if (!assembly->only_checks &&
            (!file || target_equals(assembly->code, module_target(file->modules.items[0]))))
            return true;
    return false;
}

// The driver has an assembler of its own, for which no check of an option could speak.
static bool drop_idle_options(const BuildSteps *steps, Arena *arena, const char *source,
                              const PtxFile *file, Script *script, Diagnostics *confirmations) {
    if (makes_machine_code(steps->plan, file))
        return true;
    uint32_t kept = 0;
    VEC_EACH (step, script)
        if (!step->spec->sets_option)
            script->items[kept++] = *step;
        else if (makes_machine_code(steps->plan, NULL))
            diagnose(confirmations, SEVERITY_NOTE, source,
                     "%s: `%s` is left out, as this PTX is only embedded for the driver",
                     target_name(arena, module_target(file->modules.items[0])), step->text);
        else
            return fail(steps->session->diagnostics, STATUS_BAD_INPUT,
                        "`%s` is refused: this command makes no machine code of %s, and PTX cannot "
                        "carry an option; build it for an sm_ architecture",
                        step->text, source);
    script->count = kept;
    return true;
}

const PtxFile *build_steps_apply(BuildSteps *steps, Arena *arena, const char *source,
                                 const PtxFile *file, Strings *for_ptxas,
                                 Diagnostics *confirmations) {
    Session *session = steps->session;
    Script script = steps_for(steps, arena, file);
    if (!script.count) {
        if (steps->script->count)
            remember(steps, source, file, false);
        return file;
    }
    RewriteOptions options = {.kernels = session->settings.kernels,
                              .force = steps->force,
                              .dynamic_shared = session->settings.dynamic_shared};
    uint32_t taken = script.count;
    if (!find_ptxas(steps) ||
        !drop_idle_options(steps, arena, source, file, &script, confirmations))
        return NULL;
    Baseline baseline;
    baseline_init(&baseline, session, file, compilations_of(session, arena, steps->plan, file));
    CheckedRewrite checked =
        rewrite_and_check(arena, &baseline, &script, &options, session->diagnostics);
    baseline_free(&baseline);
    Rewrite rewrite = checked.rewrite;
    if (rewrite.succeeded) {
        confirm(arena, source, &script, &checked, confirmations);
        *for_ptxas = draft_options(&rewrite.draft, 0);
        remember(steps, source, file,
                 rewrite.draft.file != file || rewrite.kernels_selected.count ||
                     script.count != taken);
    } else if (!script.items[0].spec->selects_kernels && !session->settings.kernels.count) {
        diagnose(session->diagnostics, SEVERITY_NOTE, source,
                 "steps apply to every source in the build, unless `kernel GLOB` comes first");
    }
    return rewrite.succeeded ? rewrite.draft.file : NULL;
}

void build_steps_tell_unused(const BuildSteps *steps, Severity severity) {
    Diagnostics *diagnostics = steps->session->diagnostics;
    bool any_used = false;
    for (uint32_t i = 0; i < steps->script->count; i++)
        any_used |= steps->was_used[i];
    VEC_EACH (outcome, &steps->sources) {
        if (!outcome->is_touched)
            diagnose(diagnostics, any_used ? SEVERITY_NOTE : severity, outcome->source,
                     "no step is for a kernel in it, so none was applied");
        else
            VEC_EACH (target, &outcome->untouched_targets)
                diagnose(
                    diagnostics, SEVERITY_WARNING, outcome->source,
                    "%s: no step is for a kernel in this target's PTX, so it is built as it was",
                    *target);
    }
}
