// The one analysis of values: all that is known of what a function's registers hold.
//
//     definitions.h   which write each read sees
//     numbering.h     value numbers, as affine forms (table.h) with bits and ranges (bounds.h)
//     induction.h     how they change round a loop
//     origins.h       what they point into
//
// facts_values() works these out on first use. The estimate runs on every function of a library, so
// it reads only each register's only writer, and what that instruction computes.
#pragma once

#include "analysis/values/induction.h"
#include "analysis/values/origins.h"

// Where an instruction reads or writes memory.
typedef struct {
    Origin origin;
    // The value of its low 32 bits; NONE if it has no address. Addresses that differ there differ,
    // and those bits stay affine where an index wraps round before it is widened.
    uint32_t low;
} Address;

typedef struct {
    FunctionFlow flow;
    Definitions definitions;
    Numbering numbering;
    Origin *origins;       // by definition
    Induction *inductions; // by definition
    Address *addresses;    // by instruction
} Values;

Values *values_build(Arena *arena, FunctionFlow flow);

static inline Origin origin_read(const Values *values, uint32_t instruction,
                                 const Operand *operand) {
    return operand_origin(&values->numbering, values->origins, instruction, operand);
}

// The number of the value in a register that an instruction reads. NONE if it was never written.
uint32_t value_read(const Values *values, uint32_t instruction, const Operand *operand);

// Whether an instruction only hands on a literal, a parameter or a variable's address.
bool hands_on_given(const Values *values, uint32_t instruction);

// The write whose result a value is, past any copies; NULL unless that result is opaque.
const Definition *made_by(const Values *values, uint32_t value);

// Whether an operand is a floating-point literal, or a register that holds one.
bool is_real_constant(const Values *values, uint32_t instruction, const Operand *operand,
                      double *real);

// The state space that an access touches; SPACE_GENERIC if that is not known.
Space space_touched(const Values *values, uint32_t instruction);

// How far into the variable that it may point into an access is. The second gives UNKNOWN unless
// that is constant.
Bounds bounds_in_variable(const Values *values, uint32_t instruction);
int64_t offset_in_variable(const Values *values, uint32_t instruction);
