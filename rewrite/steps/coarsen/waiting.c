#include "rewrite/steps/coarsen/waiting.h"

typedef struct {
    const CallGraph *graph;
    Facts *facts;
    Awaited awaited;
    IdVec code;          // of the loop
    SparseSet advancing; // the registers that depend on an earlier iteration
    SparseSet seen;
    bool has_fence;
} WatchedLoop;

static bool may_watch(const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    return opcode->op == OP_ATOM ||
           (opcode->op == OP_LD && (has_traits(instruction, ATOMIC) || opcode_has(opcode, "cv")));
}

static bool changes_in(const WatchedLoop *loop, const Operand *operand) {
    return operand->kind == OPERAND_REGISTER && set_has(&loop->advancing, operand->id);
}

// One that takes a ticket, or that tries again with another value or place, gets on by itself.
static bool makes_progress(const WatchedLoop *loop, const Instruction *atomic) {
    const Opcode *opcode = atomic->opcode;
    const Operand *value = operand_at(atomic, 2);
    if (opcode_has(opcode, "cas"))
        return changes_in(loop, value) || changes_in(loop, address_operand(atomic));
    bool is_literal = value->kind == OPERAND_INTEGER;
    if (is_literal && !value->value) // It only reads.
        return false;
    return opcode_has(opcode, "inc") || (opcode_has(opcode, "add") && is_literal) ||
           changes_in(loop, address_operand(atomic));
}

static bool watches(const WatchedLoop *loop, uint32_t index) {
    const Function *function = loop->facts->function;
    const Instruction *instruction = &function->code.items[index];
    const Opcode *opcode = instruction->opcode;
    if (opcode->op == OP_CALL) {
        uint32_t callee = body_called(function, index);
        return callee != NONE &&
               find_in_tree(loop->graph, function->module->functions.items[callee], may_watch)
                   .function;
    }
    if (opcode->op != OP_LD && opcode->op != OP_ATOM)
        return false;
    // A plain load sees news only if the compiler has to repeat it.
    bool is_repeated = opcode->op == OP_LD && !(opcode->modifiers & MOD_NC) &&
                       (loop->has_fence || (opcode_has(opcode, "cg") &&
                                            !changes_in(loop, address_operand(instruction))));
    if (!is_repeated && !may_watch(instruction))
        return false;
    Space space = space_touched(facts_values(loop->facts), index);
    // A lock may be a bit or a count, so no atomic is sure to get on beside another turn's.
    if (loop->awaited == ANY_THREAD)
        return space == SPACE_GLOBAL || space == SPACE_SHARED || space == SPACE_GENERIC;
    return (space == SPACE_GLOBAL || space == SPACE_GENERIC) &&
           (opcode->op == OP_LD || !makes_progress(loop, instruction));
}

// What is seen may be handed on through a call's result, or to the block through shared memory.
static bool steers(WatchedLoop *loop, uint32_t poll) {
    bool is_in_memory = instruction_at(loop->facts, poll)->opcode->op == OP_CALL;
    set_clear(&loop->seen);
    for (bool changed = true; changed;) {
        changed = false;
        EACH_ID (index, loop->code) {
            const Instruction *instruction = instruction_at(loop->facts, index);
            bool is_own_memory = instruction->opcode->space != SPACE_GLOBAL;
            bool depends =
                index == poll || (is_in_memory && is_own_memory && has_traits(instruction, LOADS));
            OPERANDS_OF (operand, instruction)
                depends |= reads_register(operand) && set_has(&loop->seen, operand->id);
            if (!depends)
                continue;
            if (has_traits(instruction, CONTROL))
                return true;
            if (is_own_memory && has_traits(instruction, STORES) && !is_in_memory)
                changed = is_in_memory = true;
            OPERANDS_OF (operand, instruction)
                changed |= writes_register(operand) && set_add(&loop->seen, operand->id);
        }
    }
    return false;
}

// A constant or an address that each iteration makes anew is written, and yet stays the same.
static void find_advancing(WatchedLoop *loop, uint32_t header) {
    IdList carried = lists_at(loop->facts->liveness.live_in, header);
    set_clear(&loop->advancing);
    for (bool changed = true; changed;) {
        changed = false;
        EACH_ID (index, loop->code) {
            const Instruction *instruction = instruction_at(loop->facts, index);
            bool advances = instruction->opcode->op == OP_ATOM;
            OPERANDS_OF (operand, instruction)
                advances |= reads_register(operand) && changes_in(loop, operand);
            OPERANDS_OF (operand, instruction)
                changed |= writes_register(operand) &&
                           (advances || list_contains(carried, operand->id)) &&
                           set_add(&loop->advancing, operand->id);
        }
    }
}

static void enter_loop(Arena *arena, WatchedLoop *loop, uint32_t number) {
    const Cfg *cfg = &loop->facts->cfg;
    const Loops *loops = facts_loops(loop->facts);
    IdVec blocks = loop_blocks(arena, cfg, loops, number);
    loop->code.count = 0;
    loop->has_fence = false;
    EACH_ID (block, blocks)
        for (uint32_t i = cfg->blocks[block].first; i < cfg->blocks[block].end; i++) {
            const Opcode *opcode = instruction_at(loop->facts, i)->opcode;
            VEC_PUSH(arena, &loop->code, i);
            loop->has_fence |= opcode->op == OP_NANOSLEEP ||
                               ((opcode->op == OP_MEMBAR || opcode->op == OP_FENCE) &&
                                (loop->awaited == ANY_THREAD || !opcode_has(opcode, "cta")));
        }
    find_advancing(loop, loops->list.items[number].header);
}

uint32_t find_wait(const CallGraph *graph, Facts *facts, Awaited awaited) {
    Arena scratch = {0};
    uint32_t registers = facts->function->registers.count, found = NONE;
    WatchedLoop loop = {graph, facts, awaited, .advancing = set_new(&scratch, registers),
                        .seen = set_new(&scratch, registers)};
    for (uint32_t number = 0; found == NONE && number < facts_loops(facts)->list.count; number++) {
        enter_loop(&scratch, &loop, number);
        EACH_ID (index, loop.code)
            if (found == NONE && watches(&loop, index) && steers(&loop, index))
                found = index;
    }
    arena_free(&scratch);
    return found;
}
