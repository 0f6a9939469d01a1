#include "rewrite/steps/specialize/division.h"

#include "rewrite/steps/specialize/evaluate.h"

typedef unsigned __int128 DoubleWord;

typedef struct {
    uint64_t multiplier; // its low bits, if it is wider than the type
    uint32_t shift;
    bool is_too_wide;
} Magic;

static uint32_t log2_up(uint64_t number) {
    return number > 1 ? 64 - (uint32_t)__builtin_clzll(number - 1) : 0;
}

// The least shift for which x * multiplier >> (bits + shift) is x / divisor, for all x up to
// `most`. The divisor is no power of two, and is at most half of what fits.
static Magic find_magic(uint32_t bits, uint64_t divisor, uint64_t most) {
    for (uint32_t shift = 0;; shift++) {
        DoubleWord power = (DoubleWord)1 << (bits + shift), multiplier = power / divisor + 1;
        if ((multiplier * divisor - power) * most < power)
            return (Magic){(uint64_t)multiplier & low_mask(bits), shift,
                           multiplier > low_mask(bits)};
    }
}

static Term literal(Type type, uint64_t number) {
    uint64_t mask = low_mask(type.bits);
    return immediate((int64_t)((number & mask) > mask / 2 ? number | ~mask : number & mask));
}

static Term compute(Builder out, const char *name, Type type, Term a, Term b) {
    Term result = temporary(out.editor, type.bits);
    build(out, name, type, result, a, b);
    return result;
}

static Term shifted_right(Builder out, Type type, Term a, uint32_t count) {
    return count ? compute(out, "shr", type, a, immediate(count)) : a;
}

static Term negative_of(Builder out, uint32_t bits, Term a) {
    Term result = temporary(out.editor, bits);
    build(out, "neg", ((Type){TYPE_SIGNED, (uint8_t)bits}), result, a);
    return result;
}

static Term unsigned_quotient(Builder out, Type type, Term x, uint64_t divisor, uint64_t most) {
    uint32_t twos = (uint32_t)__builtin_ctzll(divisor);
    if (divisor >> twos == 1)
        return shifted_right(out, type, x, twos);
    if (divisor > low_mask(type.bits - 1U)) {
        Term fits = temporary(out.editor, 1), result = temporary(out.editor, type.bits);
        build(out, "setp.ge", type, fits, x, literal(type, divisor));
        build(out, "selp", type, result, immediate(1), immediate(0), fits);
        return result;
    }
    Magic magic = find_magic(type.bits, divisor, most);
    if (magic.is_too_wide && twos) {
        x = shifted_right(out, type, x, twos);
        magic = find_magic(type.bits, divisor >> twos, most >> twos);
    }
    Term high = compute(out, "mul.hi", type, x, literal(type, magic.multiplier));
    if (!magic.is_too_wide)
        return shifted_right(out, type, high, magic.shift);
    Term half = shifted_right(out, type, compute(out, "sub", type, x, high), 1);
    return shifted_right(out, type, compute(out, "add", type, half, high), magic.shift - 1);
}

// Shifts round down, so a negative dividend needs a correction.
static Term signed_quotient(Builder out, Type type, Term x, uint64_t size, uint64_t most) {
    Type as_unsigned = {TYPE_UNSIGNED, type.bits};
    if (size == 1)
        return x;
    if (!(size & (size - 1))) {
        Term signs = shifted_right(out, type, x, type.bits - 1U);
        Term bias = shifted_right(out, as_unsigned, signs, type.bits - log2_up(size));
        return shifted_right(out, type, compute(out, "add", type, x, bias), log2_up(size));
    }
    Magic magic = find_magic(type.bits, size, most);
    Term high = compute(out, "mul.hi", type, x, literal(type, magic.multiplier));
    if (as_signed(magic.multiplier, type.bits) < 0)
        high = compute(out, "add", type, high, x);
    high = shifted_right(out, type, high, magic.shift);
    return compute(out, "add", type, high, shifted_right(out, as_unsigned, x, type.bits - 1U));
}

static uint64_t magnitude(int64_t number) {
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

static Term by_constant(Builder out, Division division, Term x) {
    Type type = division.type;
    bool is_signed = type.kind == TYPE_SIGNED;
    int64_t signed_divisor = as_signed(division.divisor.low, type.bits);
    uint64_t size = is_signed ? magnitude(signed_divisor) : division.divisor.low;
    if (division.is_remainder && !is_signed && !(size & (size - 1)))
        return compute(out, "and", type_of_width(type.bits), x, literal(type, size - 1));
    Term quotient = is_signed
                        ? signed_quotient(out, type, x, size,
                                          MAX(magnitude(signed_least(division.dividend)),
                                              magnitude(signed_most(division.dividend))))
                        : unsigned_quotient(out, type, x, size, bounds_most(division.dividend));
    if (!division.is_remainder)
        return is_signed && signed_divisor < 0 ? negative_of(out, type.bits, quotient) : quotient;
    Term remainder = temporary(out.editor, type.bits);
    build(out, "mad.lo", type, remainder, quotient, literal(type, -size), x);
    return remainder;
}

// The cheapest type that gives the same result.
static Type cheapest_type(Division division) {
    Bounds a = division.dividend, b = division.divisor;
    Type type = division.type;
    if (type.kind == TYPE_SIGNED && signed_least(a) >= 0 && signed_least(b) >= 0)
        type.kind = TYPE_UNSIGNED;
    bool fits = type.kind == TYPE_SIGNED ? MIN(signed_least(a), signed_least(b)) > INT32_MIN &&
                                               MAX(signed_most(a), signed_most(b)) <= INT32_MAX
                                         : MAX(bounds_most(a), bounds_most(b)) <= UINT32_MAX;
    return type.bits == 64 && fits ? (Type){type.kind, 32} : type;
}

// What PTX leaves open, the hardware must still decide.
bool division_can_be_cheaper(Division division) {
    Type type = division.type, cheapest = cheapest_type(division);
    if (bounds_allow(division.divisor, 0) ||
        (type.kind == TYPE_SIGNED && bounds_allow(division.divisor, low_mask(type.bits)) &&
         bounds_allow(division.dividend, UINT64_C(1) << (type.bits - 1))))
        return false;
    return is_known(division.divisor) || cheapest.kind != type.kind || cheapest.bits != type.bits;
}

static Term in_register(Builder out, Type type, Type from, Term value) {
    if (type.bits == from.bits && value.kind == TERM_REGISTER)
        return value;
    Term result = temporary(out.editor, type.bits);
    if (type.bits == from.bits)
        build_move(out, result, value);
    else
        build_conversion(out, type, from, result, value);
    return result;
}

void build_division(Builder out, Division division, Term result, Term dividend, Term divisor) {
    Type whole = division.type, type = cheapest_type(division);
    Division cheaper = {type, division.is_remainder,
                        bounds_resize(division.dividend, type.bits, false),
                        bounds_resize(division.divisor, type.bits, false)};
    Term x = in_register(out, type, whole, dividend);
    Term answer = is_known(division.divisor)
                      ? by_constant(out, cheaper, x)
                      : compute(out, division.is_remainder ? "rem" : "div", type, x,
                                in_register(out, type, whole, divisor));
    if (type.bits == whole.bits)
        build_move(out, result, answer);
    else
        build_conversion(out, (Type){type.kind, whole.bits}, type, result, answer);
}
