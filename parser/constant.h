// Literals and constant expressions (PTX ISA, "Constant Expressions").
#pragma once

#include "support/text.h"

typedef enum { CONSTANT_SIGNED, CONSTANT_UNSIGNED, CONSTANT_FLOAT } ConstantKind;

typedef struct {
    ConstantKind kind;
    union {
        uint64_t integer;
        double real;
    };
} Constant;

Constant constant_integer(Slice literal);
Constant constant_float(Slice literal);

// Operators are token kinds.
Constant constant_unary(int op, Constant operand);

// False on an integer division by zero.
bool constant_binary(int op, Constant left, Constant right, Constant *result);

bool constant_is_true(Constant constant);
