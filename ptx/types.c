#include "ptx/types.h"

// Packed integers, such as .u16x2, are left out: their sums are not those of one number.
Type type_named(Slice name) {
    static const struct {
        const char *name;
        Type type;
    } types[] = {
        {"b32", {TYPE_BITS, 32}},       {"b64", {TYPE_BITS, 64}},
        {"pred", {TYPE_PREDICATE, 1}},  {"f32", {TYPE_FLOAT, 32}},
        {"f64", {TYPE_FLOAT, 64}},      {"b8", {TYPE_BITS, 8}},
        {"b16", {TYPE_BITS, 16}},       {"b128", {TYPE_BITS, 128}},
        {"u8", {TYPE_UNSIGNED, 8}},     {"u16", {TYPE_UNSIGNED, 16}},
        {"u32", {TYPE_UNSIGNED, 32}},   {"u64", {TYPE_UNSIGNED, 64}},
        {"s8", {TYPE_SIGNED, 8}},       {"s16", {TYPE_SIGNED, 16}},
        {"s32", {TYPE_SIGNED, 32}},     {"s64", {TYPE_SIGNED, 64}},
        {"f16", {TYPE_FLOAT, 16}},      {"f16x2", {TYPE_FLOAT, 32}},
        {"bf16", {TYPE_FLOAT, 16}},     {"bf16x2", {TYPE_FLOAT, 32}},
        {"tf32", {TYPE_FLOAT, 32}},     {"f32x2", {TYPE_FLOAT, 64}},
        {"e4m3x2", {TYPE_FLOAT, 16}},   {"e5m2x2", {TYPE_FLOAT, 16}},
        {"texref", {TYPE_BITS, 64}},    {"samplerref", {TYPE_BITS, 64}},
        {"surfref", {TYPE_BITS, 64}},   {"e2m1x2", {TYPE_FLOAT, 8}},
        {"e2m3x2", {TYPE_FLOAT, 16}},   {"e3m2x2", {TYPE_FLOAT, 16}},
        {"ue8m0x2", {TYPE_FLOAT, 16}},  {"ue5m3x2", {TYPE_FLOAT, 16}},
        {"s2f6x2", {TYPE_FLOAT, 16}},   {"e2m1x4", {TYPE_FLOAT, 16}},
        {"e2m1p4x4", {TYPE_FLOAT, 32}}, {"e2m3x4", {TYPE_FLOAT, 32}},
        {"e3m2x4", {TYPE_FLOAT, 32}},   {"e4m3x4", {TYPE_FLOAT, 32}},
        {"e5m2x4", {TYPE_FLOAT, 32}},   {"ue8m0x4", {TYPE_FLOAT, 32}},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (slice_is(name, types[i].name))
            return types[i].type;
    return (Type){TYPE_NONE, 0};
}

Space space_named(Slice name) {
    static const char *const names[] = {
        [SPACE_REG] = "reg",     [SPACE_GLOBAL] = "global", [SPACE_SHARED] = "shared",
        [SPACE_LOCAL] = "local", [SPACE_CONST] = "const",   [SPACE_PARAM] = "param",
        [SPACE_TEX] = "tex",
    };
    Slice head = name; // "shared::cta" is shared.
    slice_next(&name, ':', &head);
    for (size_t space = SPACE_REG; space < COUNT_OF(names); space++)
        if (slice_is(head, names[space]))
            return (Space)space;
    return SPACE_GENERIC;
}

uint8_t lanes_named(Slice name) {
    bool is_vector = slice_is(name, "v2") || slice_is(name, "v4") || slice_is(name, "v8");
    return is_vector ? (uint8_t)(name.data[1] - '0') : 0;
}
