// What integers hold, and which code can run, in the launches that the givens describe.
#pragma once

#include "rewrite/steps/specialize/evaluate.h"
#include "rewrite/steps/specialize/givens.h"

typedef struct {
    Facts *facts;
    bool *is_reached; // by block
    // By instruction and operand: what its register holds when it is read, or gets when it is
    // written. It has no bits for what is not an integer.
    Bounds **operands;
} Ranges;

// Marks the givens that it relies on.
Ranges ranges_solve(Facts *facts, Givens *givens);

static inline Bounds range_of(const Ranges *ranges, uint32_t instruction, const Operand *operand) {
    return ranges
        ->operands[instruction][operand - instruction_at(ranges->facts, instruction)->operands];
}

// As the instruction reads them: negated, and cut to its type.
Sources sources_of(const Ranges *ranges, uint32_t instruction);

// One bit: whether its guard holds.
Bounds guard_holds(const Ranges *ranges, uint32_t instruction);

// Whether it can run at all.
bool may_run(const Ranges *ranges, uint32_t instruction);

// The label that a jump through a table always takes; else NULL.
const Operand *only_target(const Ranges *ranges, uint32_t instruction);
