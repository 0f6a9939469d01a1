// Each thread runs until it ends, or comes to a barrier or a warp operation. Blocks run one after
// another.
#include "tests/interpreter/calls.h"
#include "tests/interpreter/meetings.h"
#include "tests/interpreter/memory.h"
#include "tests/interpreter/operations.h"

static void jump(RunningBlock *state, const Instruction *instruction) {
    Activation *activation = activation_of(state->thread);
    const Operand *target = instruction->operands;
    if (instruction->opcode->op == OP_BRX) {
        const Label *list = &activation->function->labels.items[operand_at(instruction, 1)->id];
        uint64_t index = read_operand(state, target, 0);
        if (index >= list->target_count) {
            block_fault(state, "the index is past the list of targets");
            return;
        }
        target = &list->targets[index];
    }
    activation->next = label_target(activation->function, target);
}

static void execute(RunningBlock *state, const Instruction *instruction) {
    switch (instruction->opcode->op) {
        // clang-format off
    case OP_BRA: case OP_BRX: jump(state, instruction); break;
    case OP_CALL: run_call(state, instruction); break;
    case OP_RET: run_return(state); break;
    case OP_EXIT: state->thread->stack.count = 0; break;
    case OP_LD: case OP_ST: case OP_ATOM: case OP_RED: run_access(state, instruction); break;
    case OP_CVTA: run_cvta(state, instruction); break;
    case OP_BAR: case OP_BAR_RED: case OP_BARRIER: case OP_BARRIER_RED:
    case OP_SHFL: case OP_VOTE: case OP_ACTIVEMASK: state->thread->is_waiting = true; break;
    case OP_MEMBAR: case OP_FENCE: case OP_PMEVENT: break;
    // clang-format on
    default:
        if (has_traits(instruction, ~(uint32_t)(READS_CARRY | WRITES_CARRY)))
            block_fault(state, "this instruction is not known");
        else
            run_operation(state, instruction);
    }
}

static void run_thread(RunningBlock *state) {
    const KernelCall *call = state->call;
    BlockThread *thread = state->thread;
    while (thread->stack.count && !thread->is_waiting && !state->fault) {
        Activation now = *activation_of(thread);
        if (now.next == now.function->code.count) {
            run_return(state);
            continue;
        }
        activation_of(thread)->next++;
        if (++thread->steps > call->most_steps)
            block_fault(state, "it does not end");
        const Instruction *instruction = &now.function->code.items[now.next];
        const Operand *guard = instruction_guard(instruction);
        if (guard && !(read_operand(state, guard, 0) & 1))
            continue;
        execute(state, instruction);
        if (call->observe && !thread->is_waiting)
            call->observe(call->context, now.function, now.next, now.registers);
    }
}

static void run_block(RunningBlock *state) {
    Arena *arena = state->arena;
    uint32_t symbols = state->module->symbols.count;
    for (uint32_t id = 0; id < symbols; id++)
        if (state->module->symbols.items[id].space == SPACE_SHARED)
            state->variables[id] = NULL;
    for (uint32_t i = 0; i < state->thread_count; i++) {
        state->thread = &state->threads[i];
        *state->thread =
            (BlockThread){.number = i, .variables = ARENA_ARRAY(arena, StoredByte *, symbols)};
        enter_kernel(state);
    }
    do
        for (uint32_t i = 0; i < state->thread_count; i++) {
            state->thread = &state->threads[i];
            run_thread(state);
        }
    while (!state->fault && let_threads_meet(state));
}

const char *interpret(Arena *arena, const KernelCall *call) {
    const Module *module = call->kernel->module;
    uint32_t count = call->block[0] * call->block[1] * call->block[2];
    RunningBlock state = {
        .arena = arena,
        .call = call,
        .module = module,
        .grid = {MAX(call->grid[0], 1), MAX(call->grid[1], 1), MAX(call->grid[2], 1)},
        .threads = ARENA_ARRAY(arena, BlockThread, count),
        .thread_count = count,
        .variables = ARENA_ARRAY(arena, StoredByte *, module->symbols.count)};
    uint32_t blocks = state.grid[0] * state.grid[1] * state.grid[2];
    for (state.number = call->is_last_block_only ? blocks - 1 : 0;
         state.number < blocks && !state.fault; state.number++)
        run_block(&state);
    return state.fault;
}
