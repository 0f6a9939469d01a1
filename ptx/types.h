// PTX's fundamental types and state spaces.
#pragma once

#include "support/text.h"

typedef enum {
    TYPE_NONE,
    TYPE_PREDICATE,
    TYPE_BITS,
    TYPE_UNSIGNED,
    TYPE_SIGNED,
    TYPE_FLOAT
} TypeKind;

typedef struct {
    uint8_t kind; // TypeKind
    uint8_t bits;
} Type;

typedef enum {
    SPACE_GENERIC,
    SPACE_REG,
    SPACE_GLOBAL,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_CONST,
    SPACE_PARAM,
    SPACE_TEX,
} Space;

// These take a modifier without its dot.
Type type_named(Slice name);     // TYPE_NONE if it is not a type
Space space_named(Slice name);   // SPACE_GENERIC if it is not a space
uint8_t lanes_named(Slice name); // 2 for "v2"; 0 if it is not a vector size

static inline bool type_is_integer(Type type) {
    return type.kind == TYPE_BITS || type.kind == TYPE_UNSIGNED || type.kind == TYPE_SIGNED;
}

// The 32-bit registers that a value needs. Predicates have a register file of their own.
static inline uint32_t type_slots(Type type, uint32_t lanes) {
    return type.kind == TYPE_PREDICATE ? 0 : (type.bits * lanes + 31) / 32;
}
