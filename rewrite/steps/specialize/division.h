// Integer division by a constant, as a multiplication. ptxas does that for no divisor.
//
// Granlund and Montgomery, "Division by Invariant Integers using Multiplication", 1994. A dividend
// with known bounds often needs fewer instructions than theirs.
#pragma once

#include "analysis/values/bounds.h"
#include "rewrite/builder.h"

typedef struct {
    Type type;
    bool is_remainder;
    Bounds dividend, divisor;
} Division;

// Whether it is one by a constant, or can be made unsigned or narrower.
bool division_can_be_cheaper(Division division);

// `divisor` is not read if it is a constant.
void build_division(Builder out, Division division, Term result, Term dividend, Term divisor);
