// `nounroll`: keeps ptxas from unrolling loops.
#include "rewrite/candidates.h"
#include "rewrite/places.h"

// The pragma must open the loop's header, so it follows the label that the loop jumps back to.
static Point top_of_loop(Site *site, uint32_t loop) {
    const Cfg *cfg = &site->facts->cfg;
    const Loops *loops = facts_loops(site->facts);
    uint32_t header = loops->list.items[loop].header;
    EACH_ID (latch, lists_at(cfg->predecessors, header)) {
        const Instruction *branch = instruction_at(site->facts, cfg->blocks[latch].end - 1);
        if (branch->opcode->op != OP_BRA || !loop_contains(loops, loop, latch))
            continue;
        const Label *label = &site->function->labels.items[operand_at(branch, 0)->id];
        if (label->instruction == cfg->blocks[header].first)
            return point_after_text(&site->editor, label->statement);
    }
    return point_before(&site->editor, cfg->blocks[header].first);
}

static void expect_one_copy(Site *site, uint32_t loop) {
    IdVec accesses = {0};
    Block extent = facts_loops(site->facts)->list.items[loop].extent;
    for (uint32_t i = extent.first; i < extent.end; i++)
        if (instruction_at(site->facts, i)->opcode->space == SPACE_GLOBAL &&
            has_traits(instruction_at(site->facts, i), LOADS | STORES) &&
            loop_around(site->facts, i) == loop)
            VEC_PUSH(site->arena, &accesses, i);
    // `specialize` leaves the loop in two bodies.
    uint32_t copies = 0;
    uint32_t own =
        accesses.count
            ? draft_original_offset(site->draft, instruction_at(site->facts, accesses.items[0]))
            : NONE;
    VEC_EACH (instruction, &site->function->code)
        copies += own != NONE && draft_original_offset(site->draft, instruction) == own;
    expect(site, (Effect){.amount = MAX(copies, 1), .earlier = witness_lines(site, &accesses)});
}

static void apply_nounroll(Site *site) {
    const Loops *loops = facts_loops(site->facts);
    const bool *picked = loops_at_place(site);
    for (uint32_t loop = 0; loop < loops->list.count; loop++) {
        if (!picked[loop])
            continue;
        if (!loop_is_nounroll(site->function, &site->facts->cfg, &loops->list.items[loop]))
            build_pragma(builder_at(&site->editor, top_of_loop(site, loop)), "nounroll");
        acted(site, "loop");
        expect_one_copy(site, loop);
    }
}

static void advise_nounroll(Adviser *adviser) {
    if (adviser->has_loops)
        add_idea(adviser, (Idea){AIM_PRESSURE, 40, "nounroll", .is_rough = true});
}

static void propose_nounroll(Proposer *proposer) {
    if (proposer->has_loops)
        add_move(proposer, (Move){SLOT_LOOPS, 20, .step = "nounroll", .odds = ODDS_LONG});
}

const StepSpec step_nounroll = {
    .form = "nounroll [at PLACE]",
    .apply = apply_nounroll,
    .extent = ON_CALLEES_TOO,
    .nothing_found = "there is no such loop",
    .effect = EFFECT_NOT_UNROLLED,
    .source_words = {[IN_CUDA] = "#pragma unroll 1 before the loops"},
    .for_explain = advise_nounroll,
    .for_tune = propose_nounroll,
};
