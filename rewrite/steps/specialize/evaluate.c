#include "rewrite/steps/specialize/evaluate.h"

typedef enum { BELOW = 1, SAME = 2, ABOVE = 4, ANY_ORDER = 7 } Orders;

static bool is_exact(Type type) {
    return (type_is_integer(type) && type.bits <= 64) || type.kind == TYPE_PREDICATE;
}

static uint32_t fewest_sources(Op op) {
    if (op == OP_MAD || op == OP_SELP)
        return 3;
    return op == OP_MUL || op == OP_DIV || op == OP_REM || op == OP_SETP || op == OP_SHL ? 2 : 1;
}

bool is_integer_code(const Instruction *instruction) {
    const Opcode *opcode = instruction->opcode;
    if (opcode->traits || !is_exact(opcode->type) || !is_exact(opcode->source_type) ||
        opcode->modifiers & (MOD_ROUNDED | MOD_SAT) || opcode->lanes != 1 ||
        opcode_has(opcode, "relu") || opcode_has(opcode, "pack"))
        return false;
    OPERANDS_OF (operand, instruction)
        if (operand->flags & (IN_VECTOR | IN_ADDRESS | IS_INDEXED) ||
            (!operand->position && (operand != instruction->operands || !writes_register(operand) ||
                                    operand->flags & HAS_PART)))
            return false;
    return operand_at(instruction, fewest_sources(opcode->op))->kind != OPERAND_NONE;
}

static uint32_t product_bits(const Opcode *opcode) {
    return opcode->type.bits << !!(opcode->modifiers & MOD_WIDE);
}

uint32_t source_bits(const Opcode *opcode, uint32_t position) {
    if (position == 3 && (opcode->op == OP_SELP || opcode->op == OP_SETP))
        return 1;
    if (position == 2 && (opcode->op == OP_SHL || opcode->op == OP_SHR))
        return 32;
    return position == 3 ? product_bits(opcode) : opcode->source_type.bits;
}

static Bounds negative_of(Bounds a) {
    return bounds_add(bounds_not(a), exactly(a.bits, 1));
}

static Bounds bounds_or(Bounds a, Bounds b) {
    return bounds_not(bounds_and(bounds_not(a), bounds_not(b)));
}

// So that it sorts as an unsigned number does. It is its own inverse.
static Bounds sortable(Bounds a, bool is_signed) {
    return is_signed ? bounds_flip_sign(a) : a;
}

static uint32_t possible_orders(Bounds a, Bounds b, bool is_signed) {
    a = sortable(a, is_signed);
    b = sortable(b, is_signed);
    bool may_meet = bounds_least(a) <= bounds_most(b) && bounds_least(b) <= bounds_most(a) &&
                    !(a.ones & b.zeros) && !(a.zeros & b.ones);
    return (bounds_least(a) < bounds_most(b) ? BELOW : 0) | (may_meet ? SAME : 0) |
           (bounds_most(a) > bounds_least(b) ? ABOVE : 0);
}

typedef struct {
    uint32_t orders; // that make it true; 0 if it is no comparison of integers
    bool is_signed;
} Comparison;

static Comparison comparison_of(const Opcode *setp) {
    static const struct {
        const char *name;
        uint32_t orders;
        bool is_unsigned;
    } names[] = {{"eq", SAME, false},  {"ne", BELOW | ABOVE, false},
                 {"lt", BELOW, false}, {"le", BELOW | SAME, false},
                 {"gt", ABOVE, false}, {"ge", ABOVE | SAME, false},
                 {"lo", BELOW, true},  {"ls", BELOW | SAME, true},
                 {"hi", ABOVE, true},  {"hs", ABOVE | SAME, true}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (opcode_has(setp, names[i].name))
            return (Comparison){names[i].orders,
                                setp->type.kind == TYPE_SIGNED && !names[i].is_unsigned};
    return (Comparison){0};
}

static Bounds compare(const Opcode *setp, const Sources *sources) {
    Comparison comparison = comparison_of(setp);
    if (!comparison.orders)
        return (Bounds){0};
    uint32_t possible = possible_orders(sources->at[1], sources->at[2], comparison.is_signed);
    Bounds outcome = !(possible & comparison.orders)    ? exactly(1, 0)
                     : !(possible & ~comparison.orders) ? exactly(1, 1)
                                                        : bounds_any(1),
           other = sources->at[3];
    if (!other.bits)
        return outcome;
    return opcode_has(setp, "and")  ? bounds_and(outcome, other)
           : opcode_has(setp, "or") ? bounds_or(outcome, other)
                                    : bounds_xor(outcome, other);
}

Bounds compared_source(const Opcode *setp, const Sources *sources, uint32_t position,
                       bool outcome) {
    Comparison comparison = comparison_of(setp);
    uint32_t orders = outcome ? comparison.orders : ANY_ORDER & ~comparison.orders;
    if (position == 2)
        orders = (orders & SAME) | (orders & BELOW ? ABOVE : 0) | (orders & ABOVE ? BELOW : 0);
    Bounds own = sortable(sources->at[position], comparison.is_signed),
           other = sortable(sources->at[3 - position], comparison.is_signed);
    __int128 least = bounds_least(own), most = bounds_most(own), strict = !(orders & SAME);
    if (!(orders & BELOW))
        least = MAX(least, bounds_least(other) + strict);
    if (!(orders & ABOVE))
        most = MIN(most, bounds_most(other) - strict);
    if (strict && is_known(other)) {
        least += least == other.low;
        most -= most == other.low;
    }
    if (!comparison.orders || least > most)
        return sources->at[position];
    return sortable(bounds_both(bounds_between(own.bits, (uint64_t)least, (uint64_t)most), own),
                    comparison.is_signed);
}

static uint64_t high_half(uint64_t a, uint64_t b) {
    return (uint64_t)((unsigned __int128)a * b >> 64);
}

static Bounds multiply(const Opcode *opcode, Bounds a, Bounds b) {
    bool is_signed = opcode->type.kind == TYPE_SIGNED;
    uint32_t bits = a.bits;
    if (!(opcode->modifiers & (MOD_WIDE | MOD_HI)))
        return bounds_multiply(a, b);
    if (bits == 64) {
        if (is_signed && (signed_least(a) < 0 || signed_least(b) < 0))
            return bounds_any(bits);
        return bounds_between(64, high_half(bounds_least(a), bounds_least(b)),
                              high_half(bounds_most(a), bounds_most(b)));
    }
    a = bounds_resize(a, 2 * bits, is_signed);
    b = bounds_resize(b, 2 * bits, is_signed);
    Bounds whole = bounds_multiply(a, b);
    return opcode->modifiers & MOD_WIDE
               ? whole
               : bounds_resize(bounds_shift_right(whole, bits, false), bits, false);
}

// PTX does not say what a division by 0, or of the least number by -1, gives.
static Bounds divide(const Opcode *opcode, Bounds a, Bounds b) {
    bool is_signed = opcode->type.kind == TYPE_SIGNED, is_remainder = opcode->op == OP_REM;
    __int128 a_least = is_signed ? (__int128)signed_least(a) : bounds_least(a),
             a_most = is_signed ? (__int128)signed_most(a) : bounds_most(a),
             b_least = is_signed ? (__int128)signed_least(b) : bounds_least(b),
             b_most = is_signed ? (__int128)signed_most(b) : bounds_most(b);
    if (b_least <= 0 && b_most >= -1)
        return bounds_any(a.bits);
    if (is_remainder && is_known(b) && a_least / b_least == a_most / b_least && a_least >= 0)
        return bounds_between(a.bits, (uint64_t)(a_least % b_least), (uint64_t)(a_most % b_least));
    __int128 limit = MAX(b_most, -b_least) - 1;
    if (is_remainder)
        return bounds_between(a.bits, (uint64_t)MIN(0, MAX(a_least, -limit)),
                              (uint64_t)MAX(0, MIN(a_most, limit)));
    const __int128 corners[] = {a_least / b_least, a_least / b_most, a_most / b_least,
                                a_most / b_most};
    __int128 least = corners[0], most = corners[0];
    for (size_t i = 1; i < COUNT_OF(corners); i++) {
        least = MIN(least, corners[i]);
        most = MAX(most, corners[i]);
    }
    return bounds_between(a.bits, (uint64_t)least, (uint64_t)most);
}

static Bounds extreme(Bounds a, Bounds b, bool is_signed, bool is_greatest) {
    a = sortable(a, is_signed);
    b = sortable(b, is_signed);
    uint64_t a_least = bounds_least(a), a_most = bounds_most(a), b_least = bounds_least(b),
             b_most = bounds_most(b);
    return sortable(is_greatest
                        ? bounds_between(a.bits, MAX(a_least, b_least), MAX(a_most, b_most))
                        : bounds_between(a.bits, MIN(a_least, b_least), MIN(a_most, b_most)),
                    is_signed);
}

// A count past the width acts as the width.
static Bounds shift(const Opcode *opcode, Bounds a, Bounds count) {
    bool is_signed = opcode->type.kind == TYPE_SIGNED && opcode->op == OP_SHR;
    if (!is_known(count))
        return opcode->op == OP_SHR && !is_signed ? bounds_between(a.bits, 0, bounds_most(a))
                                                  : bounds_any(a.bits);
    if (count.low >= a.bits && !is_signed)
        return exactly(a.bits, 0);
    return opcode->op == OP_SHL
               ? bounds_multiply(a, exactly(a.bits, UINT64_C(1) << count.low))
               : bounds_shift_right(a, (uint32_t)MIN(count.low, a.bits - 1), is_signed);
}

static Bounds count_bits(Op op, Bounds a) {
    if (!is_known(a))
        return bounds_between(32, 0, a.bits);
    uint32_t width = a.low ? 64 - (uint32_t)__builtin_clzll(a.low) : 0;
    return exactly(32, op == OP_POPC ? (uint32_t)__builtin_popcountll(a.low) : a.bits - width);
}

uint32_t source_passed_on(const Opcode *opcode, const Sources *sources) {
    Bounds a = sources->at[1], b = sources->at[2];
    bool is_signed = opcode->type.kind == TYPE_SIGNED;
    if (opcode->op == OP_SELP)
        return is_known(sources->at[3]) ? 2 - (uint32_t)sources->at[3].low : 0;
    if (!a.bits || a.bits != b.bits)
        return 0;
    uint32_t orders = possible_orders(a, b, is_signed);
    uint64_t mask = low_mask(a.bits);
    switch (opcode->op) {
    case OP_MIN:
        return !(orders & ABOVE) ? 1 : !(orders & BELOW) ? 2 : 0;
    case OP_MAX:
        return !(orders & BELOW) ? 1 : !(orders & ABOVE) ? 2 : 0;
    case OP_REM:
        return orders == BELOW && (!is_signed || signed_least(a) >= 0);
    case OP_AND:
        return (a.zeros | b.ones) == mask ? 1 : (b.zeros | a.ones) == mask ? 2 : 0;
    case OP_ADD:
    case OP_OR:
    case OP_XOR:
        return b.zeros == mask ? 1 : a.zeros == mask ? 2 : 0;
    default:
        return 0;
    }
}

static Bounds evaluate_unary(const Opcode *opcode, Bounds a) {
    switch (opcode->op) {
    case OP_MOV:
        return a;
    case OP_CVT:
        return bounds_resize(a, opcode->type.bits, opcode->source_type.kind == TYPE_SIGNED);
    case OP_NEG:
        return negative_of(a);
    case OP_ABS:
        return signed_least(a) >= 0 ? a : extreme(a, negative_of(a), true, true);
    case OP_NOT:
        return bounds_not(a);
    case OP_CLZ:
    case OP_POPC:
        return count_bits(opcode->op, a);
    default:
        return (Bounds){0};
    }
}

Bounds evaluate(const Opcode *opcode, const Sources *sources) {
    Bounds a = sources->at[1], b = sources->at[2], c = sources->at[3];
    uint32_t passed = source_passed_on(opcode, sources);
    if (passed || !a.bits)
        return sources->at[passed];
    if (!b.bits)
        return evaluate_unary(opcode, a);
    switch (opcode->op) {
    case OP_ADD:
        return bounds_add(a, b);
    case OP_SUB:
        return bounds_add(a, negative_of(b));
    case OP_MUL:
        return multiply(opcode, a, b);
    case OP_MAD:
        return c.bits ? bounds_add(multiply(opcode, a, b), c) : c;
    case OP_DIV:
    case OP_REM:
        return divide(opcode, a, b);
    case OP_MIN:
    case OP_MAX:
        return extreme(a, b, opcode->type.kind == TYPE_SIGNED, opcode->op == OP_MAX);
    case OP_AND:
        return bounds_and(a, b);
    case OP_OR:
        return bounds_or(a, b);
    case OP_XOR:
        return bounds_xor(a, b);
    case OP_SHL:
    case OP_SHR:
        return shift(opcode, a, b);
    case OP_SELP:
        return bounds_either(a, b);
    case OP_SETP:
        return compare(opcode, sources);
    default:
        return (Bounds){0};
    }
}
