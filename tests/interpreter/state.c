#include "tests/interpreter/state.h"

#include "ptx/special.h"

void block_fault(RunningBlock *state, const char *format, ...) {
    if (state->fault)
        return;
    va_list arguments;
    va_start(arguments, format);
    state->fault = format_string_v(state->arena, format, arguments);
    va_end(arguments);
    const Activation *activation = activation_of(state->thread);
    if (activation->next)
        state->fault = format_string(
            state->arena, "%s, in thread %u at `%s`", state->fault, state->thread->number,
            instruction_text(state->arena, activation->function, activation->next - 1));
}

static uint32_t coordinate(uint32_t number, const uint32_t *sizes, uint32_t axis) {
    for (uint32_t i = 0; i < axis; i++)
        number /= sizes[i];
    return number % sizes[axis];
}

static uint64_t read_special(RunningBlock *state, const Operand *operand) {
    const uint32_t *block = state->call->block;
    Slice name = function_text(activation_of(state->thread)->function, operand->span);
    uint32_t axis = (uint32_t)(name.data[name.length - 1] - 'x');
    if (axis < 3 && operand->id == SPECIAL_TID)
        return coordinate(state->thread->number, block, axis);
    if (axis < 3 && operand->id == SPECIAL_NTID)
        return block[axis];
    if (axis < 3 && slice_starts_with(name, "%ctaid"))
        return coordinate(state->number, state->grid, axis);
    if (axis < 3 && slice_starts_with(name, "%nctaid"))
        return state->grid[axis];
    if (!slice_is(name, "%laneid"))
        block_fault(state, "this special register is not known");
    return state->thread->number % 32;
}

uint64_t read_operand(RunningBlock *state, const Operand *operand, uint32_t bits) {
    uint64_t constant = (uint64_t)operand->value;
    switch (operand->kind) {
    case OPERAND_REGISTER: {
        const Activation *activation = activation_of(state->thread);
        uint64_t value = activation->registers[operand->id];
        if (activation->holds_garbage[operand->id])
            block_fault(state, "it uses memory that was never written");
        return operand->flags & IS_NEGATED ? !value : value + constant;
    }
    case OPERAND_SPECIAL:
        return read_special(state, operand);
    case OPERAND_SYMBOL:
        return symbol_address(operand->id) + constant;
    case OPERAND_FLOAT: {
        float single = (float)operand_real(operand);
        uint32_t word;
        memcpy(&word, &single, sizeof word);
        return bits == 64 ? constant : word;
    }
    default:
        return constant;
    }
}

void write_operand(RunningBlock *state, const Operand *operand, uint64_t value) {
    if (operand->kind != OPERAND_REGISTER)
        return;
    Activation *activation = activation_of(state->thread);
    Type type = register_declaration(activation->function, operand->id)->type;
    activation->holds_garbage[operand->id] = false;
    activation->registers[operand->id] =
        low_bits(value, type.kind == TYPE_PREDICATE ? 1 : type.bits);
}
