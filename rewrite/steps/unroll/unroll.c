// `unroll N`: writes a loop's body out N times.
//
//     a counted loop                                  any other
//           too few iterations left? bra rest
//     top:  body x N, without the counted test        top:  body x (N - 1), with its tests
//           enough for N more? bra top                      the original, going back to top
//     rest: the original
#include "rewrite/candidates.h"
#include "rewrite/places.h"
#include "rewrite/steps/unroll/counted_exit.h"

typedef struct {
    LoopCopier copier;
    CountedExit exit;
    uint32_t copies;
    uint32_t sure_tests; // those of one round that are left out
    Countdown countdown;
    Term round, two_rounds; // the gap that a round uses up, and the one past which another follows
    bool repeats;
} Unroller;

static void unroll_with_tests(LoopCopier *copier, uint32_t copies) {
    place_label(copier->out, label_term(copier->stem));
    build_pragma(copier->out, "nounroll");
    for (uint32_t iteration = 0; iteration + 1 < copies; iteration++)
        copy_iteration(copier, iteration, NULL, NULL);
    insertion_close(&copier->insertion);
    finish_copies(copier, copier->stem);
}

static Type gap_type(const Unroller *u) {
    return (Type){TYPE_UNSIGNED, u->exit.type.bits};
}

// A stride past this could wrap round within two rounds.
static uint64_t largest_stride(const Unroller *u) {
    return low_mask(u->exit.type.bits) / (2 * (uint64_t)u->copies);
}

static Term strides(Unroller *u, uint32_t count) {
    if (u->exit.stride)
        return hexadecimal(u->exit.stride * count);
    Term product = temporary(u->copier.out.editor, u->exit.type.bits);
    build(u->copier.out, "mul.lo", gap_type(u), product, u->countdown.stride, immediate(count));
    return product;
}

static void skip_if_too_few(Unroller *u, Term rest) {
    Builder out = u->copier.out;
    Term skips = temporary(out.editor, 1);
    build(out, "setp.le", gap_type(u), skips, u->countdown.gap, strides(u, u->sure_tests - 1));
    if (!u->exit.stride)
        build(out, "setp.gt.or", gap_type(u), skips, u->countdown.stride,
              hexadecimal(largest_stride(u)), skips);
    build_branch(guarded(out, skips), rest);
}

static void end_round(Unroller *u) {
    if (!u->repeats)
        return;
    Builder out = u->copier.out;
    Term again = temporary(out.editor, 1), gap = u->countdown.gap;
    build(out, "setp.gt", gap_type(u), again, gap, u->two_rounds);
    build(out, "sub", gap_type(u), gap, gap, u->round);
    build_branch(guarded(out, again), label_term(u->copier.stem));
}

// A test at the very end of a round stays, for when no other round follows. So a count that is a
// multiple of N leaves no remainder.
static bool drop_sure_test(void *context, uint32_t instruction, uint32_t iteration) {
    Unroller *u = context;
    if (instruction == u->exit.branch && iteration == u->sure_tests)
        end_round(u);
    return instruction == u->exit.branch && iteration < u->sure_tests;
}

static void unroll_counted(Unroller *u) {
    LoopCopier *copier = &u->copier;
    const CountedExit *exit = &u->exit;
    Term rest = label_term(format_string(copier->site->arena, "%s_rest", copier->stem));
    u->repeats = true;
    if (exit->has_known_gap && exit->stride) {
        uint64_t stays = (exit->gap - 1) / exit->stride + 1;
        u->copies = (uint32_t)MIN(u->copies - exit->is_last, stays) + exit->is_last;
        u->repeats = stays >= 2 * u->copies - exit->is_last;
    }
    u->sure_tests = u->copies - exit->is_last;
    u->countdown = start_countdown(copier, exit);
    skip_if_too_few(u, rest);
    if (u->repeats) {
        u->round = strides(u, u->copies);
        u->two_rounds = strides(u, u->copies + u->sure_tests - 1);
        place_label(copier->out, label_term(copier->stem));
        build_pragma(copier->out, "nounroll");
    }
    for (uint32_t iteration = 0; iteration < u->copies; iteration++)
        copy_iteration(copier, iteration, drop_sure_test, u);
    if (!exit->is_last)
        end_round(u);
    insertion_close(&copier->insertion);
    place_label(copier->out, rest);
    build_pragma(copier->out, "nounroll");
    finish_copies(copier, rest.name);
}

// Threads with other counts would be in other copies at the same iteration, and so would not meet.
static bool needs_threads_together(Facts *facts, const LoopOutline *outline) {
    EACH_ID (id, outline->blocks)
        for (uint32_t i = facts->cfg.blocks[id].first; i < facts->cfg.blocks[id].end; i++) {
            const Instruction *instruction = instruction_at(facts, i);
            if (traits_of(instruction) & (CONVERGENT | FENCE | WALL) ||
                opcode_has(instruction->opcode, "volatile"))
                return true;
        }
    return false;
}

static bool may_drop_tests(const Unroller *u) {
    const CountedExit *exit = &u->exit;
    if (exit->branch == NONE || u->copies == 1 || exit->stride > largest_stride(u))
        return false;
    return exit->has_known_gap && exit->stride
               ? exit->gap > 0
               : !needs_threads_together(u->copier.site->facts, u->copier.outline);
}

static void apply_unroll(Site *site) {
    const Loops *loops = facts_loops(site->facts);
    bool *picked = loops_at_place(site);
    for (uint32_t loop = 0; loop < loops->list.count; loop++) {
        if (!picked[loop] ||
            (site->step->place.kind == PLACE_NONE && !loops->list.items[loop].is_innermost))
            continue;
        LoopOutline outline = outline_loop(site, loop);
        if (!can_copy_loop(site, &outline))
            continue;
        Unroller unroller = {loop_copier(site, &outline, "$L__unroll"),
                             find_counted_exit(site, &outline), .copies = site->step->count};
        if (may_drop_tests(&unroller))
            unroll_counted(&unroller);
        else
            unroll_with_tests(&unroller.copier, unroller.copies);
        acted(site, "loop");
        if (site->step->count > 1)
            expect(site, (Effect){0});
    }
}

static const char *unroll_in_source(const SourceQuery *query) {
    uint32_t count = query->step->count;
    if (query->language == IN_TRITON)
        return format_string(query->arena, "tl.range(..., loop_unroll_factor=%u)", count);
    if (query->language == IN_CUDA)
        return format_string(
            query->arena, "#pragma unroll %u before the loop, or %u if nvcc has unrolled it by 4",
            count, 4 * count);
    return NULL;
}

// The instructions in the shortest innermost loop; NONE if there is no loop.
static uint32_t shortest_loop(const Function *function) {
    Arena scratch = {0};
    uint32_t shortest = NONE;
    const Loops *loops = facts_loops(facts_new(&scratch, function));
    VEC_EACH (loop, &loops->list)
        if (loop->is_innermost)
            shortest = MIN(shortest, loop->extent.end - loop->extent.first);
    arena_free(&scratch);
    return shortest;
}

enum { LONGEST_UNROLLED = 1024 }; // instructions; more crowd the instruction cache

static void advise_unroll(Adviser *adviser) {
    if (adviser->launches && !adviser->spills &&
        shortest_loop(adviser->kernel) <= LONGEST_UNROLLED / 16)
        VEC_PUSH(adviser->arena, &adviser->hunches,
                 (Hunch){"unroll 4", "the time goes to a short loop with many iterations"});
}

static void propose_unrolls(Proposer *proposer) {
    static const uint32_t counts[] = {4, 2, 8, 16};
    uint32_t shortest = NONE;
    EACH_ID (index, proposer->functions)
        shortest = MIN(shortest, shortest_loop(proposer->kernel->module->functions.items[index]));
    for (uint32_t i = 0; i < COUNT_OF(counts); i++)
        if (shortest <= LONGEST_UNROLLED / counts[i])
            add_sized_move(proposer, (Move){SLOT_LOOPS, 15 + i, .family = "unroll %u"}, counts[i]);
}

const StepSpec step_unroll = {
    .form = "unroll N [at PLACE]",
    .largest = 256,
    .apply = apply_unroll,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "there is no such loop",
    .effect = EFFECT_OWN_CODE,
    .multiplies_code = true,
    .in_source = unroll_in_source,
    .for_explain = advise_unroll,
    .for_tune = propose_unrolls,
};
