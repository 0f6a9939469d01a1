#include "rewrite/steps/coarsen/branches.h"

#include "ptx/special.h"

static uint32_t deeds_by_spelling(const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    switch (opcode->op) {
    case OP_BAR:
    case OP_BAR_RED:
    case OP_BARRIER:
    case OP_BARRIER_RED:
        return opcode_has(opcode, "warp") ? MEETS_LANES : MEETS_BLOCK;
    case OP_SHFL:
    case OP_VOTE:
    case OP_MATCH:
    case OP_REDUX:
    case OP_ELECT:
        return opcode_has(opcode, "sync") ? MEETS_LANES : NEEDS_WARP;
    case OP_CALL:
    case OP_TRAP:
        return LEAVES_MARK;
    default:
        // Code from before __syncwarp() relies on a warp's volatile accesses running together.
        return has_traits(instruction, CONVERGENT) ||
                       (opcode->space == SPACE_SHARED && opcode_has(opcode, "volatile"))
                   ? NEEDS_WARP
                   : 0;
    }
}

static uint32_t deeds_of_callees(const Branches *branches, uint32_t call) {
    const Function *function = branches->facts->function;
    uint32_t callee = body_called(function, call), deeds = 0;
    if (callee == NONE && !branches->graph->calls_pointers[function->index])
        return 0;
    Arena scratch = {0};
    IdVec tree = call_tree(&scratch, branches->graph, callee == NONE ? function->index : callee);
    for (uint32_t i = callee == NONE; i < tree.count; i++)
        VEC_EACH (instruction, &function->module->functions.items[tree.items[i]]->code)
            deeds |= deeds_by_spelling(instruction);
    arena_free(&scratch);
    return deeds | USES_SHARED;
}

uint32_t deeds_of(const Branches *branches, uint32_t index) {
    const Instruction *instruction = instruction_at(branches->facts, index);
    uint32_t deeds = deeds_by_spelling(instruction);
    if (instruction->opcode->op == OP_CALL)
        return deeds | deeds_of_callees(branches, index);
    if (!has_traits(instruction, LOADS | STORES))
        return deeds;
    Space space = instruction->opcode->space;
    if (space == SPACE_GENERIC && !has_traits(instruction, ANYWHERE))
        space = space_touched(facts_values(branches->facts), index);
    if (space == SPACE_SHARED || space == SPACE_GENERIC)
        deeds |= USES_SHARED;
    if (has_traits(instruction, STORES) &&
        (space == SPACE_GLOBAL || space == SPACE_GENERIC || has_traits(instruction, ANYWHERE)))
        deeds |= LEAVES_MARK;
    return deeds;
}

static Lists successors_with_exits(Arena *arena, const Facts *facts) {
    const Cfg *cfg = &facts->cfg;
    uint32_t end = cfg_return_block(cfg);
    KeyedIds edges = {0};
    for (uint32_t block = 0; block < end; block++) {
        IdList successors = lists_at(cfg->successors, block);
        EACH_ID (successor, successors)
            VEC_PUSH(arena, &edges, (KeyedId){block, successor});
        if (instruction_at(facts, cfg->blocks[block].end - 1)->opcode->op == OP_EXIT &&
            !list_contains(successors, end))
            VEC_PUSH(arena, &edges, (KeyedId){block, end});
    }
    return lists_group(arena, &edges, cfg->count);
}

// Post-dominators are the dominators of the graph reversed, whose blocks are numbered backwards.
static void find_meetings(Branches *branches) {
    Arena *arena = branches->arena;
    const Cfg *cfg = &branches->facts->cfg;
    uint32_t end = cfg_return_block(cfg);
    KeyedIds reversed = {0};
    for (uint32_t block = 0; block < end; block++)
        EACH_ID (successor, lists_at(branches->successors, block))
            VEC_PUSH(arena, &reversed, (KeyedId){end - successor, end - block});
    Cfg backwards =
        cfg_from_edges(arena, ARENA_ARRAY(arena, Block, cfg->count), cfg->count, &reversed);
    Dominators after = dominators_build(arena, &backwards);
    for (uint32_t block = 0; block <= end; block++) {
        uint32_t parent = after.parent[end - block];
        branches->meeting[block] = parent == NONE ? end : end - parent;
    }
}

static void find_deeds(Branches *branches) {
    const Cfg *cfg = &branches->facts->cfg;
    EACH_ID (block, cfg->order)
        for (uint32_t i = cfg->blocks[block].first; i < cfg->blocks[block].end; i++)
            branches->deeds[block] |= (uint8_t)deeds_of(branches, i);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t rank = cfg->order.count; rank--;) {
            uint32_t block = cfg->order.items[rank];
            uint8_t ahead = branches->deeds[block];
            EACH_ID (successor, lists_at(branches->successors, block))
                ahead |= branches->deeds_ahead[successor];
            changed |= ahead != branches->deeds_ahead[block];
            branches->deeds_ahead[block] = ahead;
        }
    }
}

static void add_reached(const Branches *branches, SparseSet *blocks, uint32_t stop) {
    EACH_ID (block, *blocks)
        EACH_ID (successor, lists_at(branches->successors, block))
            if (successor != stop)
                set_add(blocks, successor);
}

const SparseSet *region_of(Branches *branches, uint32_t branch) {
    set_clear(&branches->region);
    EACH_ID (successor, lists_at(branches->successors, branch))
        if (successor != branches->meeting[branch])
            set_add(&branches->region, successor);
    add_reached(branches, &branches->region, branches->meeting[branch]);
    return &branches->region;
}

bool is_live_into(const Branches *branches, uint32_t block, uint32_t reg) {
    return list_between(lists_at(branches->facts->liveness.live_in, block), reg, reg + 1).count;
}

// The meeting, and the blocks before it that more than one side of the branch can reach.
static IdVec find_joins(Arena *arena, Branches *branches, uint32_t branch) {
    uint32_t meeting = branches->meeting[branch];
    IdVec joins = {0};
    VEC_PUSH(arena, &joins, meeting);
    set_clear(&branches->region);
    EACH_ID (successor, lists_at(branches->successors, branch)) {
        set_clear(&branches->side);
        if (successor != meeting)
            set_add(&branches->side, successor);
        add_reached(branches, &branches->side, meeting);
        EACH_ID (block, branches->side)
            if (!set_add(&branches->region, block))
                VEC_PUSH(arena, &joins, block);
    }
    return joins;
}

// Where the sides join, a register that either has written depends on the way taken.
static void spread_over_joins(Branches *branches, uint32_t branch) {
    Arena scratch = {0};
    const Facts *facts = branches->facts;
    IdVec joins = find_joins(&scratch, branches, branch);
    NumberMap live = {0};
    EACH_ID (join, joins)
        EACH_ID (reg, lists_at(facts->liveness.live_in, join))
            *number_map_slot(&scratch, &live, reg) = 0;
    EACH_ID (block, branches->region)
        for (uint32_t i = facts->cfg.blocks[block].first; i < facts->cfg.blocks[block].end; i++)
            OPERANDS_OF (operand, instruction_at(facts, i))
                if (writes_register(operand) && number_map_get(&live, operand->id) != NONE)
                    branches->differs[operand->id] = true;
    arena_free(&scratch);
}

// Memory that can be written may change between two threads' loads.
static bool differs_by_thread(const Branches *branches, const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    OPERANDS_OF (operand, instruction)
        if ((reads_register(operand) && branches->differs[operand->id]) ||
            (operand->kind == OPERAND_SPECIAL && special_kind(operand->id) >= SPECIAL_THREAD))
            return true;
    if (opcode->op == OP_LD)
        return opcode->space != SPACE_CONST && !(opcode->modifiers & MOD_NC) &&
               !is_kernel_parameter(branches->facts->function, address_operand(instruction));
    return opcode->op != OP_BAR_RED && has_traits(instruction, ~(uint32_t)CONTROL);
}

static bool spread_within(Branches *branches, uint32_t block) {
    const Facts *facts = branches->facts;
    bool changed = false;
    for (uint32_t i = facts->cfg.blocks[block].first; i < facts->cfg.blocks[block].end; i++) {
        const Instruction *instruction = instruction_at(facts, i);
        if (!differs_by_thread(branches, instruction))
            continue;
        OPERANDS_OF (operand, instruction)
            if (writes_register(operand) && !branches->differs[operand->id])
                changed = branches->differs[operand->id] = true;
        if (has_traits(instruction, CONTROL) && !branches->is_divergent[block] &&
            lists_at(branches->successors, block).count > 1) {
            changed = branches->is_divergent[block] = true;
            spread_over_joins(branches, block);
        }
    }
    return changed;
}

Branches *branches_new(Arena *arena, const CallGraph *graph, Facts *facts) {
    uint32_t count = facts->cfg.count;
    Branches *branches = ARENA_NEW(arena, Branches);
    *branches = (Branches){arena,
                           facts,
                           graph,
                           .successors = successors_with_exits(arena, facts),
                           .meeting = ARENA_ARRAY(arena, uint32_t, count),
                           .deeds = ARENA_ARRAY(arena, uint8_t, count),
                           .deeds_ahead = ARENA_ARRAY(arena, uint8_t, count),
                           .is_divergent = ARENA_ARRAY(arena, bool, count),
                           .differs = ARENA_ARRAY(arena, bool, facts->function->registers.count),
                           .region = set_new(arena, count),
                           .side = set_new(arena, count)};
    find_meetings(branches);
    find_deeds(branches);
    EACH_ID (reg, facts->function->entry_registers)
        branches->differs[reg] = true;
    for (bool changed = true; changed;) {
        changed = false;
        EACH_ID (block, facts->cfg.order)
            changed |= spread_within(branches, block);
    }
    return branches;
}

uint32_t deeds_in(const Branches *branches, const SparseSet *blocks) {
    uint32_t deeds = 0;
    EACH_ID (block, *blocks)
        deeds |= branches->deeds[block];
    return deeds;
}

uint32_t first_deed(Branches *branches, uint32_t branch, uint32_t deeds) {
    if (!(branches->deeds_ahead[branch] & deeds))
        return NONE;
    const SparseSet *region = region_of(branches, branch);
    EACH_ID (block, *region) {
        Block span = branches->facts->cfg.blocks[block];
        for (uint32_t i = span.first; i < span.end && branches->deeds[block] & deeds; i++)
            if (deeds_of(branches, i) & deeds)
                return i;
    }
    return NONE;
}

uint32_t side_without(const Branches *branches, uint32_t branch, uint32_t deeds) {
    IdList sides = lists_at(branches->successors, branch);
    EACH_ID (side, sides)
        if (sides.count == 2 && !(branches->deeds_ahead[side] & deeds))
            return side;
    return NONE;
}

uint32_t count_sides_with(Branches *branches, uint32_t branch, uint32_t deeds) {
    uint32_t meeting = branches->meeting[branch], count = 0;
    EACH_ID (successor, lists_at(branches->successors, branch)) {
        if (successor == meeting || !(branches->deeds_ahead[successor] & deeds))
            continue;
        set_clear(&branches->side);
        set_add(&branches->side, successor);
        add_reached(branches, &branches->side, meeting);
        count += (deeds_in(branches, &branches->side) & deeds) != 0;
    }
    return count;
}

uint32_t block_taken(const Branches *branches, uint32_t branch) {
    const Facts *facts = branches->facts;
    const Instruction *last = instruction_at(facts, last_of(branches, branch));
    return last->opcode->op == OP_BRA
               ? facts->cfg.block_of[label_target(facts->function, operand_at(last, 0))]
               : cfg_return_block(&facts->cfg);
}
