#include "analysis/values/values.h"

#include "analysis/values/operation.h"

enum { LOW_BITS = 32 };

// What goes round a loop is bounded by what the loop's body makes of it, and then bounds the body.
static Numbering number_twice(Arena *arena, const Values *values) {
    Arena scratch = {0};
    const Bounds *loop_bounds = NULL;
    if (values->flow.loops->list.count) {
        Numbering first = numbering_build(&scratch, &values->flow, &values->definitions, NULL);
        loop_bounds = loop_bounds_find(&scratch, &first);
    }
    Numbering numbering = numbering_build(arena, &values->flow, &values->definitions, loop_bounds);
    arena_free(&scratch);
    return numbering;
}

static Address address_of(Values *values, uint32_t index) {
    const Function *function = values->flow.function;
    const Instruction *instruction = &function->code.items[index];
    const Operand *operand = address_operand(instruction);
    if (operand->kind == OPERAND_NONE)
        return (Address){{.kind = ORIGIN_OPAQUE, .symbol = NONE}, NONE};
    return (Address){
        origin_as_used(function, instruction->opcode, origin_read(values, index, operand)),
        operand_value(&values->numbering, index, operand, LOW_BITS)};
}

Values *values_build(Arena *arena, FunctionFlow flow) {
    Values *values = ARENA_NEW(arena, Values);
    values->flow = flow;
    values->definitions = definitions_build(arena, &values->flow);
    values->numbering = number_twice(arena, values);
    values->origins = origins_find(arena, &values->numbering);
    values->inductions = ARENA_ARRAY(arena, Induction, values->definitions.list.count);
    for (uint32_t id = 0; id < values->definitions.list.count; id++)
        values->inductions[id] = induction_of(&values->numbering, id);
    values->addresses = ARENA_ARRAY(arena, Address, flow.function->code.count);
    for (uint32_t i = 0; i < flow.function->code.count; i++)
        values->addresses[i] = address_of(values, i);
    return values;
}

uint32_t value_read(const Values *values, uint32_t instruction, const Operand *operand) {
    return values->numbering
        .number[definition_read(&values->definitions, values->flow.accesses, instruction, operand)];
}

bool hands_on_given(const Values *values, uint32_t instruction) {
    enum { LONGEST_CHAIN = 4 };
    const Function *function = values->flow.function;
    for (int copies = 0; copies < LONGEST_CHAIN; copies++) {
        const Instruction *code = &function->code.items[instruction];
        const Operand *source = operand_at(code, 1);
        Operation operation = operation_of(code);
        if (operation != COMPUTES_COPY && operation != COMPUTES_UNPACK &&
            operation != COMPUTES_CVTA)
            return is_constant_load(function, code);
        if (source->kind != OPERAND_REGISTER)
            return source->kind != OPERAND_SPECIAL && !(source->flags & IS_OUTSIDE_REGISTER);
        const Definition *copied = &values->definitions.list.items[definition_read(
            &values->definitions, values->flow.accesses, instruction, source)];
        if (copied->kind != DEFINED_BY_WRITE)
            return false;
        instruction = copied->instruction;
    }
    return false;
}

const Definition *made_by(const Values *values, uint32_t value) {
    const Value *made = table_at(&values->numbering.table, value);
    const Definition *definition =
        &values->definitions.list.items[made->shape == SHAPE_OPAQUE ? made->constant : UNDEFINED];
    return definition->kind == DEFINED_BY_WRITE ? definition : NULL;
}

bool is_real_constant(const Values *values, uint32_t instruction, const Operand *operand,
                      double *real) {
    *real = operand_real(operand);
    uint32_t value = value_read(values, instruction, operand);
    if (value == NONE)
        return operand->kind == OPERAND_FLOAT;
    const Value *held = table_at(&values->numbering.table, value);
    union {
        uint64_t wide;
        uint32_t narrow;
        double as_double;
        float as_float;
    } bits = {held->constant};
    *real = held->bounds.bits == 64 ? bits.as_double : bits.as_float;
    return is_constant_value(held) && held->bounds.bits >= 32;
}

Space space_touched(const Values *values, uint32_t instruction) {
    const Function *function = values->flow.function;
    Space named = function->code.items[instruction].opcode->space;
    Origin origin = values->addresses[instruction].origin;
    if (named != SPACE_GENERIC || !origin_is_certain(origin))
        return named;
    // The host has no way to name a block's shared memory or a thread's local memory.
    if (origin.kind != ORIGIN_VARIABLE)
        return SPACE_GLOBAL;
    Space space = function->module->symbols.items[origin.symbol].space;
    return space == SPACE_PARAM ? SPACE_GENERIC : space; // A parameter's address may be a copy's.
}

Bounds bounds_in_variable(const Values *values, uint32_t instruction) {
    const ValueTable *table = &values->numbering.table;
    const Address *address = &values->addresses[instruction];
    if (address->low == NONE)
        return bounds_any(LOW_BITS);
    AffineForm form = form_of(table, address->low), rest = {form.bits, .constant = form.constant};
    bool has_variable = false;
    for (const ValueTerm *term = form.terms; term < form.terms + form.count; term++) {
        const Value *leaf = untruncated(table, term->value);
        bool is_variable = leaf->shape == SHAPE_SYMBOL && leaf->constant == address->origin.symbol;
        if (term->factor != 1 || (!is_variable && leaf->shape != SHAPE_WINDOW))
            rest.terms[rest.count++] = *term;
        else
            has_variable |= is_variable;
    }
    return has_variable ? form_bounds(table, &rest) : bounds_any(LOW_BITS);
}

int64_t offset_in_variable(const Values *values, uint32_t instruction) {
    Bounds offset = bounds_in_variable(values, instruction);
    return !offset.span && offset.low <= INT32_MAX ? (int64_t)offset.low : UNKNOWN;
}
