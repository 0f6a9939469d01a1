// What becomes of each instruction in a specialised body.
#pragma once

#include "rewrite/steps/specialize/division.h"
#include "rewrite/steps/specialize/ranges.h"

typedef enum {
    FOLD_DROP,
    FOLD_KEEP,
    FOLD_LITERALS, // the sources that are known become literals
    FOLD_CONSTANT, // a move of its result
    FOLD_COPY,     // a move of one source
    FOLD_DIVISION,
    FOLD_NARROW,
    FOLD_JUMP, // a branch in place of a jump through a table
} FoldKind;

typedef struct {
    FoldKind kind;
    uint32_t position; // of the source, for FOLD_COPY
} Fold;

typedef struct {
    Ranges ranges;
    Fold *folds; // by instruction
    // What it gains.
    uint32_t divisions, branches, narrowed, constants;
} FoldPlan;

FoldPlan plan_folds(Facts *facts, Givens *givens);

// Whether the instruction's replacement has a literal for this operand.
bool becomes_literal(const FoldPlan *plan, uint32_t instruction, const Operand *operand);

Division division_at(const Ranges *ranges, uint32_t instruction);
