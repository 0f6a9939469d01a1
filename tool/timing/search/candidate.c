#include "tool/timing/search/candidate.h"

#include "analysis/estimate/occupancy.h"
#include "analysis/roles/role_plan.h"
#include "rewrite/steps/table.h"

uint32_t given_block(const Script *given) {
    uint32_t bound = 0;
    VEC_EACH (step, given)
        if (step->spec->bounds_block)
            bound = bound ? MIN(bound, step->count) : step->count;
    return bound;
}

Candidate *candidate_new(Arena *arena, const CandidateTerms *terms, const Moves *moves,
                         Recipe recipe) {
    Candidate *candidate = ARENA_NEW(arena, Candidate);
    candidate->recipe = recipe;
    candidate->needs_block = moves && add_recipe_steps(arena, moves, recipe, &candidate->moves);
    candidate->is_flags_only = !terms->given->count;
    for (Slot slot = 0; slot < SLOT_COUNT; slot++)
        candidate->is_flags_only &= !recipe.choice[slot] || is_flag(slot);
    return candidate;
}

static const char *name_for(Arena *arena, const Strings *steps) {
    Buffer name = {.arena = arena};
    VEC_EACH (step, steps)
        buffer_print(&name, "%s%s", name.length ? "; " : "", *step);
    return name.length ? buffer_string(&name) : "the PTX as given";
}

static TimedVariant *variant_for(Arena *arena, const CandidateTerms *terms, const Strings *moves,
                                 bool adds_bound) {
    Strings steps = {0};
    VEC_EACH (step, terms->given)
        VEC_PUSH(arena, &steps, step->text);
    if (adds_bound)
        VEC_PUSH(arena, &steps, block_bound_step(arena, terms->launches.largest_block));
    VEC_EACH (move, moves)
        VEC_PUSH(arena, &steps, *move);
    TimedVariant *variant = variant_new(arena, name_for(arena, &steps));
    variant->report.steps = steps;
    return variant;
}

// A pool that is too small for its roles would hang the kernel, and only the check sees that.
static bool has_roles(const TimingSubject *subject) {
    EACH_ID (index, subject->functions)
        VEC_EACH (instruction, &subject->kernel->module->functions.items[index]->code)
            if (is_setmaxnreg(instruction))
                return true;
    return false;
}

CandidateBuild plan_build(Arena *arena, const CandidateTerms *terms, const Candidate *candidate,
                          bool is_checked) {
    bool lacks_bound = block_bound(terms->subject->kernel) != terms->launches.largest_block &&
                       !given_block(terms->given);
    CandidateBuild build = {
        variant_for(arena, terms, &candidate->moves, candidate->needs_block && lacks_bound),
        .is_checked = is_checked || has_roles(terms->subject)};
    if (candidate->moves.count && !candidate->needs_block && lacks_bound && terms->may_bound)
        build.bounded = variant_for(arena, terms, &candidate->moves, true);

    Script script = script_of_steps(arena, &all_steps, &build.variant->report.steps);
    Strings options = {0};
    VEC_EACH (step, &script) {
        build.sets_registers |= step->spec->sets_registers;
        if (step->spec->sets_option)
            strings_add_once(arena, &options, step->names.items[0]);
    }
    build.variant->report.ptxas_flag = options.count ? options_text(arena, &options, "") : NULL;
    if (build.bounded)
        build.bounded->report.ptxas_flag = build.variant->report.ptxas_flag;
    return build;
}

int64_t resident_blocks(const CandidateTerms *terms, const TimedVariant *variant) {
    const VariantReport *report = &variant->report;
    return blocks_per_sm(terms->gpu,
                         (Launch){report->registers, terms->launches.largest_block,
                                  report->shared + terms->launches.largest_dynamic_shared,
                                  MAX(variant->barriers, 1)});
}

// A step that is refused is no news to the user, who did not ask for it. Returns whether ptxas had
// to be held to fewer registers than it would take, or would have been by the check.
static bool assemble_quietly(Arena *arena, const CandidateTerms *terms,
                             const CandidateBuild *build) {
    Arena ignored = {0};
    bool was_held = false;
    KernelTrial trial = terms->plain;
    trial.was_held = &was_held;
    trial.skips_checks = !build->is_checked;
    trial.deadline = build->deadline;
    variant_assemble(build->variant, arena, terms->subject, trial,
                     &(Diagnostics){.arena = &ignored});
    arena_free(&ignored);
    if (build->is_checked || build->sets_registers || !variant_is_ok(build->variant))
        return was_held;
    uint32_t bound = block_bound(terms->subject->kernel);
    return largest_block(terms->gpu, build->variant->report.registers, bound) <
           largest_block(terms->gpu, terms->own_registers, bound);
}

void build_candidate(Arena *arena, const CandidateTerms *terms, CandidateBuild *build) {
    double start = seconds_now();
    // The program's own blocks are all that must launch, and a bound says so.
    if (assemble_quietly(arena, terms, build) && build->bounded) {
        build->variant = build->bounded;
        assemble_quietly(arena, terms, build);
    }
    if (variant_is_ok(build->variant) && !build->is_checked && !build->sets_registers &&
        resident_blocks(terms, build->variant) < terms->least_blocks) {
        build->is_checked = true;
        assemble_quietly(arena, terms, build);
    }
    if (variant_is_ok(build->variant) &&
        resident_blocks(terms, build->variant) < terms->least_blocks)
        variant_refuse(build->variant, "it does not fit the program's launches");
    build->seconds = seconds_now() - start;
}

Variants variants_of(Arena *arena, const Candidates *candidates) {
    Variants variants = {0};
    VEC_EACH (candidate, candidates)
        VEC_PUSH(arena, &variants, (*candidate)->variant);
    return variants;
}
