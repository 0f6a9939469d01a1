#include "rewrite/steps/coarsen/lockstep_plan.h"

#include "analysis/footprint.h"
#include "rewrite/steps/coarsen/lockstep_limits.h"

enum { MOST_INSTRUCTIONS = 12000, SHORT_REGION = 12, LONG_REGION = 48 };

typedef struct {
    LockstepPlan plan;
    Facts *facts;
    bool *is_past_restart; // by block: something lasting, or a loop, may come before its end
    bool *is_enclosed;     // by block: in the region of a divergent branch
    bool *is_missed;       // and threads that go elsewhere there do more than exit
    bool changed;
} TurnPlanner;

static void raise_to(TurnPlanner *planner, uint8_t *variation, Variation least) {
    planner->changed |= *variation < least;
    *variation = (uint8_t)MAX(*variation, least);
}

static void copy_symbol(TurnPlanner *planner, uint32_t symbol) {
    planner->changed |= !planner->plan.is_copied[symbol];
    planner->plan.is_copied[symbol] = true;
}

// A shared array into which all turns put the same serves them all.
static void copy_what_it_writes(TurnPlanner *planner, uint32_t index) {
    const Function *function = planner->facts->function;
    const Instruction *instruction = &function->code.items[index];
    bool is_call = instruction->opcode->op == OP_CALL;
    if (!planner->plan.has_shared || (!is_call && !has_traits(instruction, STORES)) ||
        !(deeds_of(planner->plan.branches, index) & USES_SHARED))
        return;
    Origin origin = facts_values(planner->facts)->addresses[index].origin;
    bool is_known =
        !is_call && !has_traits(instruction, ANYWHERE) && origin.kind == ORIGIN_VARIABLE;
    EACH_ID (symbol, function->symbols)
        if (function->module->symbols.items[symbol].space == SPACE_SHARED &&
            (!is_known || symbol == origin.symbol))
            copy_symbol(planner, symbol);
}

static Variation variation_of(const TurnPlanner *planner, uint32_t index) {
    const LockstepPlan *plan = &planner->plan;
    const Instruction *instruction = instruction_at(planner->facts, index);
    uint8_t most = plan->of_instruction[index];
    if (has_traits(instruction, ATOMIC) || instruction->opcode->op == OP_CALL)
        return VARIES_BY_DATA;
    OPERANDS_OF (operand, instruction)
        if (operand->kind == OPERAND_REGISTER)
            most = MAX(most, plan->of_register[operand->id]);
        else if ((operand->kind == OPERAND_SYMBOL && plan->is_copied[operand->id]) ||
                 grid_role(planner->facts->function, operand, plan->axis) == BLOCK_INDEX)
            most = MAX(most, VARIES_BY_INDEX);
    return most && has_traits(instruction, LOADS) ? VARIES_BY_DATA : most;
}

typedef struct {
    uint32_t size, deeds;
    bool has_loads, has_stores, has_own_memory, has_loop;
} RegionSurvey;

static RegionSurvey survey_region(const TurnPlanner *planner, uint32_t branch) {
    const SparseSet *region = region_of(planner->plan.branches, branch);
    const Loops *loops = facts_loops(planner->facts);
    RegionSurvey survey = {.deeds = deeds_in(planner->plan.branches, region)};
    EACH_ID (block, *region) {
        Block span = planner->facts->cfg.blocks[block];
        survey.size += span.end - span.first;
        survey.has_loop |= block == branch || loops->innermost[block] != loops->innermost[branch];
        for (uint32_t i = span.first; i < span.end; i++) {
            const Opcode *opcode = instruction_at(planner->facts, i)->opcode;
            survey.has_own_memory |= opcode->space == SPACE_LOCAL || opcode->op == OP_CALL;
            survey.has_stores |= opcode->traits & STORES;
            survey.has_loads |= opcode->traits & LOADS && opcode->space != SPACE_PARAM;
        }
    }
    return survey;
}

static bool only_ends(const TurnPlanner *planner, uint32_t block) {
    Block span = planner->facts->cfg.blocks[block];
    return span.first == span.end ||
           instruction_at(planner->facts, span.first)->opcode->op == OP_RET;
}

// Threads that depend on each other must restart together, so all must come to the branch.
static Fork choose_fork(const TurnPlanner *planner, uint32_t branch, Variation variation) {
    const Branches *branches = planner->plan.branches;
    RegionSurvey region = survey_region(planner, branch);
    bool is_collective = planner->plan.has_shared || branches->deeds_ahead[0] & MEETS_OTHERS;
    bool may_restart =
        !planner->is_past_restart[branch] && !(is_collective && planner->is_missed[branch]);
    if (region.deeds & MEETS_OTHERS)
        return may_restart ? FORK_RESTART : FORK_WHILE_AGREED;
    // A test of bounds goes one way for nearly all.
    if (may_restart && variation == VARIES_BY_INDEX &&
        !(is_collective && planner->is_enclosed[branch]) &&
        (region.size > LONG_REGION || only_ends(planner, branches->meeting[branch])))
        return FORK_RESTART;
    // ptxas guards the instructions of such a region, and then overlaps the turns' loads itself.
    if (region.size <= SHORT_REGION && !region.has_stores && !region.has_loop)
        return FORK_ALWAYS;
    return region.has_loads && !region.has_own_memory ? FORK_WHILE_AGREED : FORK_ALWAYS;
}

// What a turn leaves behind when it runs a region by itself is its own.
static void spread_over_region(TurnPlanner *planner, uint32_t branch, Variation variation) {
    Branches *branches = planner->plan.branches;
    const SparseSet *region = region_of(branches, branch);
    EACH_ID (block, *region) {
        Block span = planner->facts->cfg.blocks[block];
        for (uint32_t i = span.first; i < span.end; i++) {
            copy_what_it_writes(planner, i);
            OPERANDS_OF (operand, instruction_at(planner->facts, i))
                if (writes_register(operand) &&
                    is_live_into(branches, branches->meeting[branch], operand->id))
                    raise_to(planner, &planner->plan.of_register[operand->id], variation);
        }
    }
}

static void spread_within(TurnPlanner *planner, uint32_t block, uint8_t *judged) {
    LockstepPlan *plan = &planner->plan;
    Block span = planner->facts->cfg.blocks[block];
    for (uint32_t i = span.first; i < span.end; i++) {
        Variation variation = variation_of(planner, i);
        if (variation == judged[i])
            continue;
        judged[i] = plan->of_instruction[i] = (uint8_t)variation;
        const Instruction *instruction = instruction_at(planner->facts, i);
        copy_what_it_writes(planner, i);
        OPERANDS_OF (operand, instruction)
            if (writes_register(operand))
                raise_to(planner, &plan->of_register[operand->id], variation);
        if (!has_traits(instruction, CONTROL) || instruction->opcode->op == OP_TRAP ||
            lists_at(plan->branches->successors, block).count < 2)
            continue;
        plan->forks[block] = (uint8_t)choose_fork(planner, block, variation);
        if (plan->forks[block] != FORK_RESTART)
            spread_over_region(planner, block, variation);
    }
}

static void find_restarts(TurnPlanner *planner) {
    Branches *branches = planner->plan.branches;
    const Cfg *cfg = &planner->facts->cfg;
    EACH_ID (block, cfg->order) {
        bool *is_past = &planner->is_past_restart[block];
        *is_past = branches->deeds[block] & LEAVES_MARK ||
                   facts_loops(planner->facts)->innermost[block] != NONE;
        EACH_ID (predecessor, lists_at(cfg->predecessors, block))
            *is_past |= planner->is_past_restart[predecessor];
        if (!branches->is_divergent[block])
            continue;
        bool others_exit = side_without(branches, block, UINT8_MAX) != NONE;
        const SparseSet *region = region_of(branches, block);
        EACH_ID (inner, *region) {
            planner->is_enclosed[inner] = true;
            planner->is_missed[inner] |= !others_exit;
        }
    }
}

bool stays_in_step(const LockstepPlan *plan, uint32_t branch, uint32_t successor) {
    if (plan->forks[branch] != FORK_WHILE_AGREED)
        return plan->forks[branch] != FORK_ALWAYS;
    // With one way out of a loop, a warp's threads wait for each other there.
    const Loops *loops = facts_loops(plan->branches->facts);
    uint32_t loop = loops->innermost[branch];
    return successor != plan->branches->meeting[branch] &&
           (loop == NONE || loop_contains(loops, loop, successor));
}

static void find_steps(TurnPlanner *planner) {
    LockstepPlan *plan = &planner->plan;
    const Cfg *cfg = &planner->facts->cfg;
    SparseSet reached = set_new(plan->branches->arena, cfg->count);
    plan->is_in_step = ARENA_ARRAY(plan->branches->arena, bool, cfg->count);
    plan->size = 0;
    set_add(&reached, 0);
    EACH_ID (block, reached) {
        plan->is_in_step[block] = true;
        for (uint32_t i = cfg->blocks[block].first; i < cfg->blocks[block].end; i++)
            plan->size += plan->of_instruction[i] ? plan->factor : 1;
        EACH_ID (successor, lists_at(plan->branches->successors, block))
            if (stays_in_step(plan, block, successor))
                set_add(&reached, successor);
        if (plan->forks[block] >= FORK_WHILE_AGREED) {
            set_add(&reached, plan->branches->meeting[block]);
            plan->size += (uint64_t)plan->factor * survey_region(planner, block).size;
        }
    }
}

// Threads that meet must be at the same turn, so they must all fork alike and none may leave.
static Obstacle obstacle_at_fork(TurnPlanner *planner, uint32_t branch) {
    Branches *branches = planner->plan.branches;
    uint32_t meeting = first_deed(branches, branch, MEETS_OTHERS);
    if (meeting == NONE)
        return (Obstacle){0};
    bool is_unsafe = branches->is_divergent[branch];
    IdVec region = {branches->region.items, branches->region.count, 0};
    VEC_SEAL(branches->arena, &region);
    EACH_ID (block, region)
        is_unsafe = is_unsafe || (branches->is_divergent[block] &&
                                  first_deed(branches, block, MEETS_OTHERS) != NONE);
    return obstacle_at(planner->facts, meeting,
                       is_unsafe ? "may be reached by other threads in each turn" : NULL);
}

// Nested forks copy their regions again and again, so the outermost may have to do for all.
static void bound_size(TurnPlanner *planner) {
    LockstepPlan *plan = &planner->plan;
    uint64_t plain = (uint64_t)plan->factor * planner->facts->function->code.count;
    find_steps(planner);
    if (plan->size > MIN(4 * plain, MOST_INSTRUCTIONS)) {
        EACH_ID (block, planner->facts->cfg.order)
            if (plan->forks[block] == FORK_WHILE_AGREED)
                plan->forks[block] = FORK_ALWAYS;
        find_steps(planner);
    }
    if (plan->size > MOST_INSTRUCTIONS)
        plan->obstacle.why = format_string(plan->branches->arena,
                                           "it would take over %d instructions", MOST_INSTRUCTIONS);
}

LockstepPlan plan_lockstep(Branches *branches, uint32_t factor, uint32_t axis) {
    Arena *arena = branches->arena;
    Facts *facts = branches->facts;
    const Function *function = facts->function;
    Footprint footprint = footprint_of(branches->graph, function);
    uint32_t blocks = facts->cfg.count;
    TurnPlanner planner = {
        {branches, factor, axis, ARENA_ARRAY(arena, uint8_t, function->registers.count),
         ARENA_ARRAY(arena, uint8_t, function->code.count),
         ARENA_ARRAY(arena, bool, function->module->symbols.count),
         ARENA_ARRAY(arena, WholeRun, function->code.count), ARENA_ARRAY(arena, uint8_t, blocks),
         .has_shared = footprint.static_shared || footprint.has_dynamic_shared},
        facts,
        ARENA_ARRAY(arena, bool, blocks),
        ARENA_ARRAY(arena, bool, blocks),
        ARENA_ARRAY(arena, bool, blocks),
        .changed = true};
    LockstepPlan *plan = &planner.plan;
    if ((plan->obstacle = prepare_lockstep(plan)).why)
        return *plan;
    find_restarts(&planner);
    for (uint8_t *judged = ARENA_ARRAY(arena, uint8_t, function->code.count); planner.changed;) {
        planner.changed = false;
        EACH_ID (block, facts->cfg.order)
            spread_within(&planner, block, judged);
    }
    bound_size(&planner);
    EACH_ID (block, facts->cfg.order)
        if (!plan->obstacle.why && plan->is_in_step[block] && plan->forks[block] > FORK_RESTART)
            plan->obstacle = obstacle_at_fork(&planner, block);
    if (!plan->obstacle.why)
        plan->obstacle = obstacle_to_copies(plan, &footprint);
    return *plan;
}
