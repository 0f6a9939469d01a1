#include "rewrite/steps/specialize/narrowing.h"

static bool fits(Bounds bounds, Type narrow) {
    return narrow.kind == TYPE_SIGNED
               ? signed_least(bounds) >= INT32_MIN && signed_most(bounds) <= INT32_MAX
               : bounds_most(bounds) <= UINT32_MAX;
}

// UNTYPED if no 32-bit type holds both.
static Type type_for(Bounds a, Bounds b) {
    return fits(a, U32) && fits(b, U32) ? U32 : fits(a, S32) && fits(b, S32) ? S32 : UNTYPED;
}

// Steps that work on loops must still know their counters.
static bool reads_counter(const Ranges *ranges, uint32_t instruction) {
    Facts *facts = ranges->facts;
    OPERANDS_OF (operand, instruction_at(facts, instruction)) {
        uint32_t web = web_read(facts_webs(facts), instruction, operand);
        if (web != NONE && loop_around(facts, instruction) != NONE &&
            sole_writer(facts, web) == NONE)
            return true;
    }
    return false;
}

static Type narrow_type(const Ranges *ranges, uint32_t index) {
    const Opcode *opcode = instruction_at(ranges->facts, index)->opcode;
    if (opcode->type.bits != 64 || opcode->modifiers & MOD_HI || reads_counter(ranges, index))
        return UNTYPED;
    Sources sources = sources_of(ranges, index);
    Bounds a = sources.at[1], b = sources.at[2];
    if (opcode->op == OP_MUL || opcode->op == OP_MAD)
        return type_for(a, b);
    if (opcode->op == OP_SHL)
        return is_known(b) && b.low < 31 ? type_for(a, a) : UNTYPED;
    // Extension keeps the order of signed numbers, also where they are compared as unsigned.
    if (opcode->op == OP_SETP && !sources.at[3].bits &&
        slice_ends_with(slice_of(opcode->text), "64"))
        return type_for(a, b).kind == TYPE_SIGNED ? (Type){opcode->type.kind, 32} : type_for(a, b);
    return UNTYPED;
}

bool can_narrow(const Ranges *ranges, uint32_t instruction) {
    return narrow_type(ranges, instruction).bits;
}

static Term low_half(Builder out, Term value, Bounds bounds) {
    if (is_known(bounds))
        return immediate(as_signed(bounds.low, 32));
    Term low = temporary(out.editor, 32);
    build_conversion(out, U32, U64, low, value);
    return low;
}

void build_narrowed(Builder out, const Ranges *ranges, uint32_t instruction, const Term *operands) {
    const Opcode *opcode = instruction_at(ranges->facts, instruction)->opcode;
    Type type = narrow_type(ranges, instruction);
    Sources sources = sources_of(ranges, instruction);
    Term a = low_half(out, operands[1], sources.at[1]),
         b = low_half(out, operands[2], sources.at[2]);
    Slice untyped = {opcode->text, (size_t)(strrchr(opcode->text, '.') - opcode->text)};
    if (opcode->op == OP_SETP)
        build(out, slice_copy(out.editor->arena, untyped), type, operands[0], a, b);
    else if (opcode->op == OP_MAD)
        build(out, "mad.wide", type, operands[0], a, b, operands[3]);
    else
        build(out, "mul.wide", type, operands[0], a,
              opcode->op == OP_SHL ? immediate(1 << b.value) : b);
}
