#include "tool/guards/checked_rewrite.h"

#include "tool/guards/huge_steps.h"
#include "tool/guards/launches.h"
#include "tool/guards/role_pools.h"
#include "tool/guards/stack_frames.h"
#include "tool/toolchain/ptxas_options.h"

// A hold changes the code that the arithmetic is read from, and pins change the registers.
enum { MOST_ROUNDS = 4, MOST_NOTES = 5 };

typedef struct {
    Arena *arena;
    Baseline *baseline;
    const Script *script;
    bool force;
    Diagnostics *diagnostics;
    CheckedRewrite result;
    Draft held; // the rewrite with its holds, and no pins
} RewriteCheck;

static uint32_t last_edit(const Script *script) {
    uint32_t last = script->count - 1;
    while (last && !script->items[last].spec->apply)
        last--;
    return last;
}

// Only the result is checked, so of several steps none can be blamed.
static const char *name_steps(Arena *arena, const Script *script) {
    uint32_t edits = 0;
    VEC_EACH (step, script)
        edits += step->spec->apply != NULL;
    return edits == 1 ? format_string(arena, "`%s`", script->items[last_edit(script)].text)
                      : "the rewrite";
}

static const char *first_reason(const ArithmeticResult *result) {
    VEC_EACH (verdict, &result->verdicts)
        if (verdict->outcome == ARITHMETIC_REFUSED)
            return verdict->reason;
    return NULL;
}

static bool refuse_last_edit(RewriteCheck *check, const char *reason) {
    Rewrite *rewrite = &check->result.rewrite;
    rewrite->results.count = last_edit(check->script) + 1;
    VEC_LAST(&rewrite->results) = (StepResult){.reason = reason};
    return rewrite->succeeded = false;
}

static bool was_held(const RewriteCheck *check, const char *kernel) {
    VEC_EACH (held, &check->result.held)
        if (string_is(*held, kernel))
            return true;
    return false;
}

static bool object_to(RewriteCheck *check, const LaunchRisk *risk, const char *obstacle) {
    const char *reason = format_string(
        check->arena,
        "%s would need %u registers, so %s would no longer launch, and %s; %s allows it",
        risk->function, risk->used, risk->loss, obstacle, risk->remedy);
    diagnose_at(check->diagnostics, check->force ? SEVERITY_WARNING : SEVERITY_ERROR,
                &check->baseline->file->source, risk->name, "%s is %s: %s",
                name_steps(check->arena, check->script), check->force ? "forced" : "refused",
                reason);
    if (check->force)
        VEC_PUSH(check->arena, &check->result.rewrite.registers_set, risk->function);
    return check->force || refuse_last_edit(check, reason);
}

// `is_last`: there is no round left in which to see whether a hold works.
static bool take_holds(RewriteCheck *check, LaunchRisks *found, bool is_last) {
    VEC_EACH (risk, &found->risks) {
        if (!risk->obstacle && (is_last || was_held(check, risk->function)))
            risk->obstacle = "ptxas could not be held to fewer";
        if (risk->obstacle && !object_to(check, risk, risk->obstacle))
            return false;
    }
    VEC_EACH (risk, &found->risks) {
        if (risk->obstacle)
            continue;
        VEC_PUSH(check->arena, &check->result.held, risk->function);
        if (check->result.held.count <= MOST_NOTES)
            VEC_PUSH(check->arena, &check->result.notes,
                     format_string(check->arena,
                                   "held %s to %u registers, where ptxas would take %u, so that %s "
                                   "still launches; %s lifts that",
                                   risk->function, risk->most, risk->used, risk->loss,
                                   risk->remedy));
    }
    return hold_registers(check->arena, found, &check->held, check->diagnostics) ||
           refuse_last_edit(check, "internal error");
}

static LaunchRisks risks_in(RewriteCheck *check, const Draft *draft) {
    return find_launch_risks(check->arena, check->baseline, draft,
                             &check->result.rewrite.registers_set);
}

static ArithmeticJob arithmetic_job(const RewriteCheck *check) {
    return (ArithmeticJob){.baseline = check->baseline,
                           .draft = &check->held,
                           .exempt = check->result.rewrite.any_fusion,
                           .is_forced = check->force};
}

static void conclude(RewriteCheck *check, const ArithmeticResult *arithmetic, const char *unread) {
    Arena *arena = check->arena;
    CheckedRewrite *result = &check->result;
    ArithmeticJob job = arithmetic_job(check);
    const char *remedy = check->held.options
                             ? "an option is for the whole module, so to allow a change, put "
                               "`assume any-fusion` first, above any `kernel` step and with no -k"
                             : "put `assume any-fusion` first to allow a change";
    if (!tell_refusals(&job, arithmetic, name_steps(arena, check->script), remedy,
                       check->diagnostics)) {
        refuse_last_edit(check, first_reason(arithmetic));
        return;
    }
    StepResult *last = &result->rewrite.results.items[last_edit(check->script)];
    if (arithmetic->refusals)
        last->reason = format_string(arena, "%s%sforced, so the last bits may change",
                                     last->reason ? last->reason : "", last->reason ? "; " : "");
    result->rewrite.draft = arithmetic->draft;
    result->pins = arithmetic->pins;
    if (result->held.count > MOST_NOTES)
        VEC_PUSH(arena, &result->notes,
                 format_string(arena, "held %u more kernel%s likewise",
                               result->held.count - MOST_NOTES,
                               plural(result->held.count - MOST_NOTES)));
    if (result->pins)
        VEC_PUSH(arena, &result->notes, describe_pins(arena, arithmetic));
    if (unread)
        VEC_PUSH(
            arena, &result->notes,
            format_string(arena,
                          "without ptxas, it is not known whether %s still launches its largest "
                          "block; `block N` holds ptxas to N threads",
                          unread));
}

// Whether the rewrite goes on: there is no objection, or it is forced.
static bool overrules(RewriteCheck *check, const char *objection, Span place) {
    if (!objection)
        return true;
    diagnose_at(check->diagnostics, check->force ? SEVERITY_WARNING : SEVERITY_ERROR,
                &check->baseline->file->source, place, "%s is %s: %s",
                name_steps(check->arena, check->script), check->force ? "forced" : "refused",
                objection);
    return check->force || refuse_last_edit(check, objection);
}

static bool pools_hold(RewriteCheck *check) {
    PoolCheck pools = check_role_pools(check->arena, check->baseline, &check->held);
    if (pools.unread)
        VEC_PUSH(
            check->arena, &check->result.notes,
            format_string(check->arena,
                          "without ptxas, the pool that the setmaxnreg of %s draw on was worked "
                          "out from its directives, and not read",
                          pools.unread));
    return overrules(check, pools.objection, pools.name);
}

static bool frames_hold(RewriteCheck *check, const Draft *draft) {
    FrameCheck frames = check_stack_frames(check->arena, check->baseline, draft);
    if (frames.unread)
        VEC_PUSH(check->arena, &check->result.notes,
                 format_string(check->arena,
                               "without ptxas, it is not known whether the frames grow in the "
                               "unbounded stack of %s",
                               frames.unread));
    return overrules(check, frames.objection, frames.name);
}

static bool loops_hold(RewriteCheck *check) {
    StepCheck steps = check_huge_steps(check->baseline->file, &check->held);
    return overrules(check, steps.objection, steps.place);
}

// ptxas refuses or ignores them in code to be debugged. Others of their kind give way.
static bool options_fit(RewriteCheck *check) {
    Arena *arena = check->arena;
    for (uint32_t module = 0; module < check->held.file->modules.count; module++) {
        Strings options = draft_options(&check->held, module);
        VEC_EACH (compilation, &check->baseline->compilations) {
            if (options.count && is_for_debugging(&compilation->arguments)) {
                const char *reason =
                    format_string(arena, "ptxas does not take %s for code that is built with -G",
                                  options.items[0]);
                diagnose(check->diagnostics, SEVERITY_ERROR, check->baseline->file->source.name,
                         "%s is refused: %s", name_steps(arena, check->script), reason);
                return refuse_last_edit(check, reason);
            }
            VEC_EACH (option, &options) {
                const char *other = option_of_that_kind(&compilation->arguments, *option);
                if (other)
                    strings_add_once(
                        arena, &check->result.notes,
                        string_is(other, *option)
                            ? format_string(arena, "it is already built with %s", other)
                            : format_string(arena, "%s takes the place of the build's %s", *option,
                                            other));
            }
        }
    }
    return true;
}

static void check_in_rounds(RewriteCheck *check) {
    ArithmeticJob job = arithmetic_job(check);
    LaunchRisks found = risks_in(check, &check->held);
    for (uint32_t round = 1;; round++) {
        if (found.risks.count) {
            if (!take_holds(check, &found, round >= MOST_ROUNDS))
                return;
            found = risks_in(check, &check->held);
            continue;
        }
        ArithmeticResult arithmetic = keep_arithmetic(check->arena, &job, check->diagnostics);
        if (arithmetic.pins && !arithmetic.refusals)
            found = risks_in(check, &arithmetic.draft);
        if (!found.risks.count) {
            if (pools_hold(check) &&
                frames_hold(check, arithmetic.pins && !arithmetic.refusals ? &arithmetic.draft
                                                                           : &check->held))
                conclude(check, &arithmetic, found.unread);
            return;
        }
    }
}

Rewrite rewrite_unchecked(Arena *arena, const Baseline *baseline, const Script *script,
                          const RewriteOptions *options, Diagnostics *diagnostics) {
    RewriteOptions targeted = *options;
    VEC_EACH (compilation, &baseline->compilations) {
        VEC_PUSH(arena, &targeted.architectures, compilation->target.number);
        targeted.is_relocatable |= is_compile_only(&compilation->arguments);
    }
    Rewrite rewrite = rewrite_file(arena, baseline->file, script, &targeted, diagnostics);
    arena_adopt(arena, &rewrite.storage);
    return rewrite;
}

CheckedRewrite rewrite_and_check(Arena *arena, Baseline *baseline, const Script *script,
                                 const RewriteOptions *options, Diagnostics *diagnostics) {
    Rewrite rewrite = rewrite_unchecked(arena, baseline, script, options, diagnostics);
    RewriteCheck check = {
        arena, baseline, script, options->force, diagnostics, {.rewrite = rewrite}, rewrite.draft};
    if (rewrite.succeeded && draft_differs(&rewrite.draft, baseline->file) && options_fit(&check) &&
        loops_hold(&check))
        check_in_rounds(&check);
    return check.result;
}
