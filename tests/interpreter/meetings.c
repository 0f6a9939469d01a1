// A thread that has ended is not waited for. Threads meet at one instruction.
#include "tests/interpreter/meetings.h"

enum { WARP_SIZE = 32 };

static const Instruction *awaited(const BlockThread *thread) {
    if (!thread->is_waiting)
        return NULL;
    const Activation *activation = activation_of(thread);
    return &activation->function->code.items[activation->next - 1];
}

static bool is_for_block(const Instruction *instruction) {
    Op op = instruction->opcode->op;
    return (op == OP_BAR || op == OP_BAR_RED || op == OP_BARRIER || op == OP_BARRIER_RED) &&
           !opcode_has(instruction->opcode, "warp");
}

static uint64_t operand_of(RunningBlock *state, uint32_t thread, uint32_t position) {
    state->thread = &state->threads[thread];
    return read_operand(state, operand_at(awaited(state->thread), position), 32);
}

static uint32_t mask_of(RunningBlock *state, uint32_t thread) {
    const Instruction *instruction = awaited(&state->threads[thread]);
    uint32_t last = instruction->operand_count - 1 - !!instruction_guard(instruction);
    return (uint32_t)operand_of(state, thread, instruction->operands[last].position);
}

// The lanes that run a thread's warp operation with it; 0 if some are still to come.
static uint32_t lanes_met(RunningBlock *state, uint32_t thread) {
    const Instruction *instruction = awaited(&state->threads[thread]);
    bool has_mask = instruction->opcode->op != OP_ACTIVEMASK;
    uint32_t first = thread - thread % WARP_SIZE, met = 0,
             mask = has_mask ? mask_of(state, thread) : UINT32_MAX;
    if (!(mask >> thread % WARP_SIZE & 1))
        block_fault(state, "its mask leaves the thread out");
    for (uint32_t i = first; i < MIN(first + WARP_SIZE, state->thread_count); i++) {
        if (!(mask >> (i - first) & 1) || !state->threads[i].stack.count)
            continue;
        if (awaited(&state->threads[i]) == instruction && (!has_mask || mask_of(state, i) == mask))
            met |= 1U << (i - first);
        else if (has_mask)
            return 0;
    }
    return met;
}

static uint64_t warp_result(RunningBlock *state, uint32_t thread, uint32_t lanes) {
    const Opcode *opcode = awaited(&state->threads[thread])->opcode;
    uint32_t first = thread - thread % WARP_SIZE, votes = 0;
    if (opcode->op == OP_SHFL) {
        uint64_t partner = (thread - first) ^ operand_of(state, thread, 2);
        if (opcode_has(opcode, "bfly") && partner < WARP_SIZE && lanes >> partner & 1)
            return operand_of(state, first + (uint32_t)partner, 1);
        block_fault(state, "this shuffle is not known, or has no partner");
    }
    if (opcode->op != OP_VOTE)
        return lanes;
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        votes |= (uint32_t)(lanes >> lane & 1 && operand_of(state, first + lane, 1)) << lane;
    if (!opcode_has(opcode, "ballot") && !opcode_has(opcode, "all"))
        block_fault(state, "this vote is not known");
    return opcode_has(opcode, "all") ? votes == lanes : votes;
}

static void release(RunningBlock *state, uint32_t thread, uint64_t result) {
    state->thread = &state->threads[thread];
    const Instruction *instruction = awaited(state->thread);
    if (instruction->opcode->results == WRITES_FIRST)
        write_operand(state, instruction->operands, result);
    state->thread->is_waiting = false;
}

// Returns whether any thread was let go.
static bool meet_in_warp(RunningBlock *state, uint32_t first, bool *synchronises) {
    uint64_t results[WARP_SIZE];
    uint32_t ready = 0;
    for (uint32_t i = first; i < MIN(first + WARP_SIZE, state->thread_count); i++) {
        const Instruction *instruction = awaited(&state->threads[i]);
        uint32_t lanes = instruction && !is_for_block(instruction) ? lanes_met(state, i) : 0;
        if (!lanes)
            continue;
        results[i - first] = warp_result(state, i, lanes);
        ready |= 1U << (i - first);
        *synchronises |= instruction->opcode->op == OP_BAR;
    }
    for (uint32_t lane = 0; lane < WARP_SIZE; lane++)
        if (ready >> lane & 1)
            release(state, first + lane, results[lane]);
    return ready;
}

static bool meet_in_block(RunningBlock *state) {
    const Instruction *first = NULL;
    bool all_true = true;
    for (uint32_t i = 0; i < state->thread_count; i++) {
        const Instruction *instruction = awaited(state->thread = &state->threads[i]);
        if (!instruction)
            continue;
        first = first ? first : instruction;
        if (instruction != first || !is_for_block(first))
            block_fault(state, "other threads wait elsewhere");
        else if (instruction->opcode->results == WRITES_FIRST && !opcode_has(first->opcode, "and"))
            block_fault(state, "this barrier is not known");
        else if (instruction->opcode->results == WRITES_FIRST)
            all_true &= operand_of(state, i, 2) & 1;
    }
    for (uint32_t i = 0; i < state->thread_count; i++)
        if (state->threads[i].is_waiting)
            release(state, i, all_true);
    return first;
}

bool let_threads_meet(RunningBlock *state) {
    bool any_met = false, synchronises = false;
    for (uint32_t first = 0; first < state->thread_count; first += WARP_SIZE)
        any_met |= meet_in_warp(state, first, &synchronises);
    if (!any_met)
        any_met = synchronises = meet_in_block(state);
    state->phase += synchronises;
    return any_met && !state->fault;
}
