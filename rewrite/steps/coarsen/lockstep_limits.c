#include "rewrite/steps/coarsen/lockstep_limits.h"

#include "ptx/special.h"
#include "rewrite/insertion.h"
#include "rewrite/steps/coarsen/waiting.h"

#include <inttypes.h>

enum { MOST_STATIC_SHARED = 48 << 10, MOST_LOCAL = 2 << 10 };

static bool needs_own_turn(const Instruction *instruction) {
    Op op = instruction->opcode->op;
    OPERANDS_OF (operand, instruction)
        if (operand->kind == OPERAND_SPECIAL &&
            (special_kind(operand->id) == SPECIAL_CHANGING || operand->id == SPECIAL_TOTAL_SHARED ||
             operand->id == SPECIAL_AGGREGATE_SHARED))
            return true;
    return op == OP_ACTIVEMASK || op == OP_CP_ASYNC || has_traits(instruction, WALL);
}

// A thread could hold one turn's lock while it waits for another's.
static Obstacle obstacle_of_waiting(const Branches *branches, const Function *function) {
    Arena scratch = {0};
    Facts *facts = function->is_kernel ? branches->facts : facts_new(&scratch, function);
    uint32_t poll = find_wait(branches->graph, facts, ANY_THREAD);
    arena_free(&scratch);
    return (Obstacle){poll == NONE ? NULL : "may wait for another thread", {function, poll}, false};
}

static Obstacle obstacle_in_tree(const Branches *branches) {
    const Function *kernel = branches->facts->function;
    InstructionIn found = find_in_tree(branches->graph, kernel, needs_own_turn);
    if (found.function)
        return (Obstacle){"needs a turn to itself", found, false};
    IdVec tree = call_tree(branches->arena, branches->graph, kernel->index);
    EACH_ID (index, tree) {
        const Function *callee = kernel->module->functions.items[index];
        Obstacle wait = obstacle_of_waiting(branches, callee);
        if (wait.why)
            return wait;
        EACH_ID (symbol, callee->symbols)
            if (callee != kernel && kernel->module->symbols.items[symbol].space == SPACE_SHARED)
                return (Obstacle){
                    .why = format_string(branches->arena, "%s names shared memory", callee->name)};
    }
    return (Obstacle){0};
}

// Lanes may meet at different instructions, of which one could be done once and one for each turn.
static Obstacle obstacle_across_sides(Branches *branches) {
    EACH_ID (block, branches->facts->cfg.order)
        if (branches->is_divergent[block] && count_sides_with(branches, block, MEETS_LANES) > 1)
            return obstacle_at(branches->facts, first_deed(branches, block, MEETS_LANES),
                               "may meet lanes on the other side of a branch");
    return (Obstacle){0};
}

static void make_run(LockstepPlan *plan, uint32_t first, WholeRun run) {
    plan->runs[first] = run;
    for (uint32_t i = first; i < run.end; i++)
        plan->of_instruction[i] = VARIES_BY_DATA;
}

// The lockstep code stands at the entry, so it sees only the declarations above that.
static bool is_visible(const Function *function, const Symbol *symbol, uint32_t scope) {
    if (symbol->owner == NONE || symbol->declaration < header_count(function))
        return true;
    const Declaration *declaration = &function->declarations.items[symbol->declaration];
    if (symbol->space == SPACE_PARAM)
        return scope && declaration->scope == scope;
    Editor editor = {.function = function};
    return !declaration->scope && declaration->statement.end <= point_at_entry(&editor).offset;
}

static const char *objection_to(const LockstepPlan *plan, uint32_t index, WholeRun run) {
    const Function *function = plan->branches->facts->function;
    const Instruction *instruction = &function->code.items[index];
    if (instruction->opcode->op == OP_BRX ||
        (instruction->opcode->op == OP_CALL && call_target(function, instruction) == NONE))
        return "has several targets";
    if (has_traits(instruction, READS_CARRY) && index >= run.end)
        return "takes its carry from afar";
    OPERANDS_OF (operand, instruction) {
        if ((operand->kind == OPERAND_REGISTER && !is_plain_register(function, operand->id)) ||
            operand->flags & IS_OUTSIDE_REGISTER)
            return "has a register of a kind that is not copied";
        if (operand->kind == OPERAND_SYMBOL &&
            !is_visible(function, &function->module->symbols.items[operand->id],
                        index < run.end ? run.scope : 0))
            return "names a variable that is declared amid the code";
    }
    return NULL;
}

// The call's braces, if they open at this instruction.
static WholeRun call_run(const Function *function, uint32_t first, uint32_t block_end) {
    EACH_ID (call, list_between(AS_LIST(function->calls), first, block_end)) {
        uint32_t scope = function->code.items[call].scope;
        Span span = function->scopes.items[scope].span;
        uint32_t end = instruction_from(function, span.end);
        if (scope && instruction_from(function, span.begin) == first && end <= block_end &&
            !has_traits(&function->code.items[end - 1], CONTROL))
            return (WholeRun){end, scope};
    }
    return (WholeRun){0};
}

// There is one carry flag.
static WholeRun carry_run(const Function *function, uint32_t first, uint32_t block_end) {
    WholeRun run = {0};
    if (!has_traits(&function->code.items[first], WRITES_CARRY))
        return run;
    for (uint32_t i = first + 1; i < block_end; i++) {
        const Instruction *instruction = &function->code.items[i];
        if (has_traits(instruction, READS_CARRY))
            run.end = i + 1;
        else if (has_traits(instruction, FENCE) ||
                 (has_traits(instruction, WRITES_CARRY) && !instruction_guard(instruction)))
            break;
    }
    return run;
}

Obstacle prepare_lockstep(LockstepPlan *plan) {
    Facts *facts = plan->branches->facts;
    const Function *function = facts->function;
    if (function->module->version < 60)
        return (Obstacle){.why = "its .version is below 6.0"};
    EACH_ID (symbol, function->symbols)
        plan->is_copied[symbol] = function->module->symbols.items[symbol].space == SPACE_LOCAL;
    EACH_ID (block, facts->cfg.order) {
        Block span = facts->cfg.blocks[block];
        WholeRun run = {0};
        for (uint32_t i = span.first; i < span.end; i++) {
            const char *why = NULL;
            if (i >= run.end) {
                run = call_run(function, i, span.end);
                run = run.end ? run : carry_run(function, i, span.end);
                make_run(plan, i, run);
                why = objection_to(plan, i, (WholeRun){run.scope ? run.end : 0, run.scope});
            }
            if (why || (why = objection_to(plan, i, run)))
                return obstacle_at(facts, i, why);
        }
    }
    Obstacle found = obstacle_in_tree(plan->branches);
    return found.why ? found : obstacle_across_sides(plan->branches);
}

// Threads pass a barrier once for all turns.
static Obstacle obstacle_at_barriers(const LockstepPlan *plan) {
    Facts *facts = plan->branches->facts;
    for (uint32_t i = 0; i < facts->function->code.count; i++) {
        const Operand *guard = instruction_guard(instruction_at(facts, i));
        if (guard && guard->kind == OPERAND_REGISTER && plan->of_register[guard->id] &&
            plan->branches->differs[guard->id] && deeds_of(plan->branches, i) & MEETS_OTHERS)
            return obstacle_at(facts, i, "may be reached by other threads in each turn");
    }
    return (Obstacle){0};
}

Obstacle obstacle_to_copies(const LockstepPlan *plan, const Footprint *footprint) {
    const Function *function = plan->branches->facts->function;
    uint64_t shared = (uint64_t)footprint->static_shared, local = 0;
    EACH_ID (id, function->symbols) {
        const Symbol *symbol = &function->module->symbols.items[id];
        if (!plan->is_copied[id])
            continue;
        if (symbol->space == SPACE_SHARED && footprint->has_dynamic_shared)
            return (Obstacle){.why =
                                  "each turn would need shared memory of its own, and the launch "
                                  "sets how much there is"};
        uint64_t bytes = round_up(MIN(symbol->bytes, UINT32_MAX), MAX(symbol->align, 16));
        *(symbol->space == SPACE_SHARED ? &shared : &local) += bytes * (plan->factor - 1);
    }
    if (shared > MOST_STATIC_SHARED || local > MOST_LOCAL)
        return (Obstacle){
            .why = format_string(plan->branches->arena, "it would take %" PRIu64 " B %s",
                                 local > MOST_LOCAL ? local : shared,
                                 local > MOST_LOCAL ? "more of local memory" : "of shared memory")};
    return obstacle_at_barriers(plan);
}
