// The bounds of an integer instruction's result, from those of its sources.
#pragma once

#include "analysis/values/bounds.h"
#include "ptx/model.h"

// By position. Those that are absent, or are not integers, have no bits.
typedef struct {
    Bounds at[4];
} Sources;

static inline bool is_known(Bounds bounds) {
    return bounds.bits && !bounds.span;
}

static inline Bounds exactly(uint32_t bits, uint64_t number) {
    return bounds_between(bits, number, number);
}

static inline int64_t signed_least(Bounds a) {
    return as_signed(bounds_least(bounds_flip_sign(a)) ^ UINT64_C(1) << (a.bits - 1), a.bits);
}

static inline int64_t signed_most(Bounds a) {
    return as_signed(bounds_most(bounds_flip_sign(a)) ^ UINT64_C(1) << (a.bits - 1), a.bits);
}

// Whether it has one result, which is a function of plain integers or predicates.
bool is_integer_code(const Instruction *instruction);

// The width at which such an instruction reads a source.
uint32_t source_bits(const Opcode *opcode, uint32_t position);

// The result has no bits if nothing is known.
Bounds evaluate(const Opcode *opcode, const Sources *sources);

// The position of the source that the result always is; else 0.
uint32_t source_passed_on(const Opcode *opcode, const Sources *sources);

// What is left of one side of a setp, at position 1 or 2, once its outcome is known.
Bounds compared_source(const Opcode *setp, const Sources *sources, uint32_t position, bool outcome);
