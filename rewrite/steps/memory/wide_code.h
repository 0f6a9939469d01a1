// The instructions that take the place of a wide access's parts, and the test of its premises.
#pragma once

#include "rewrite/builder.h"
#include "rewrite/steps/memory/neighbours.h"

// A wide access, while its parts are written in the order of the code.
typedef struct {
    const WideAccess *access;
    Term words[WIDEST_ACCESS / 4];
    Term staged[WIDEST_ACCESS]; // by offset: a word that holds a byte or a half to be stored
} WideCode;

void write_wide_part(Builder out, WideCode *code, uint32_t instruction);

// Returns a predicate that is true if any fails.
Term test_premises(Builder out, const Values *values, const Premises *premises);
