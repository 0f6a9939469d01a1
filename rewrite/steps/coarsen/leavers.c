#include "rewrite/steps/coarsen/leavers.h"

#include "ptx/target.h"

static const char waits_in_vain[] = "may wait for threads that have finished their turn";

static bool has_divergent_guard(const Branches *branches, uint32_t index) {
    const Operand *guard = instruction_guard(instruction_at(branches->facts, index));
    return guard && (guard->kind != OPERAND_REGISTER || branches->differs[guard->id]);
}

static void object(Leavers *leavers, const Branches *branches, uint32_t instruction) {
    if (!leavers->obstacle.why)
        leavers->obstacle = obstacle_at(branches->facts, instruction, waits_in_vain);
}

// Before sm_70, a warp arrives as a whole.
static bool threads_are_independent(const Branches *branches) {
    return module_target(branches->facts->function->module).number >= 70;
}

// Leavers cannot stand in at a barrier: as ptxas builds it, lanes of one warp that come to a
// barrier.red from different places get a wrong result.
static void find_at_barriers(Branches *branches, Leavers *leavers) {
    const Cfg *cfg = &branches->facts->cfg;
    EACH_ID (block, cfg->order) {
        uint32_t waiter =
            branches->is_divergent[block] ? first_deed(branches, block, MEETS_BLOCK) : NONE;
        if (waiter != NONE)
            object(leavers, branches, waiter);
        for (uint32_t i = cfg->blocks[block].first; i < cfg->blocks[block].end; i++)
            if (deeds_of(branches, i) & MEETS_BLOCK && has_divergent_guard(branches, i))
                object(leavers, branches, i);
    }
}

static bool always_meets_block(const Branches *branches, uint32_t block) {
    Block span = branches->facts->cfg.blocks[block];
    for (uint32_t i = span.first; i < span.end && branches->deeds[block] & MEETS_BLOCK; i++) {
        const Instruction *instruction = instruction_at(branches->facts, i);
        if (instruction->opcode->op != OP_CALL && !instruction_guard(instruction) &&
            deeds_of(branches, i) & MEETS_BLOCK)
            return true;
    }
    return false;
}

// A lane that has a barrier ahead of it cannot exit while another waits for it.
static bool may_end_unmet(Branches *branches, uint32_t branch) {
    SparseSet *reached = &branches->side;
    set_assign(reached, lists_at(branches->successors, branch));
    EACH_ID (block, *reached)
        if (!always_meets_block(branches, block))
            EACH_ID (successor, lists_at(branches->successors, block))
                set_add(reached, successor);
    return set_has(reached, cfg_return_block(&branches->facts->cfg));
}

static void list_masked(Branches *branches, const SparseSet *blocks, Leavers *leavers) {
    Facts *facts = branches->facts;
    EACH_ID (block, facts->cfg.order)
        for (uint32_t i = facts->cfg.blocks[block].first; i < facts->cfg.blocks[block].end; i++) {
            if (!(deeds_of(branches, i) & MEETS_LANES))
                continue;
            if (has_divergent_guard(branches, i) ||
                (set_has(blocks, block) && instruction_at(facts, i)->opcode->op == OP_CALL))
                object(leavers, branches, i);
            if (set_has(blocks, block))
                VEC_PUSH(branches->arena, &leavers->masked, i);
        }
}

// The lanes that remain vote at each parting, so all of them must come to it.
static void find_in_warps(Branches *branches, Leavers *leavers) {
    Facts *facts = branches->facts;
    SparseSet after_parting = set_new(branches->arena, facts->cfg.count),
              not_for_all = set_new(branches->arena, facts->cfg.count);
    EACH_ID (block, facts->cfg.order) {
        uint32_t waiter =
            branches->is_divergent[block] ? first_deed(branches, block, MEETS_LANES) : NONE;
        if (waiter == NONE)
            continue;
        bool is_parting = may_end_unmet(branches, block);
        EACH_ID (inner, branches->region)
            set_add(is_parting ? &after_parting : &not_for_all, inner);
        if (!is_parting)
            continue;
        VEC_PUSH(branches->arena, &leavers->partings, block);
        if (side_without(branches, block, MEETS_LANES) == NONE ||
            instruction_at(facts, last_of(branches, block))->opcode->op == OP_BRX ||
            !threads_are_independent(branches))
            object(leavers, branches, waiter);
    }
    EACH_ID (block, leavers->partings)
        if (set_has(&not_for_all, block))
            object(leavers, branches, first_deed(branches, block, MEETS_LANES));
    list_masked(branches, &after_parting, leavers);
}

Leavers find_leavers(Branches *branches) {
    Leavers leavers = {0};
    if (branches->deeds_ahead[0] & MEETS_BLOCK)
        find_at_barriers(branches, &leavers);
    if (branches->deeds_ahead[0] & MEETS_LANES)
        find_in_warps(branches, &leavers);
    return leavers;
}
