// The low bits of a value, and how far apart two values are, given premises that a kernel can test.
//
// A premise is on a value that all threads of a launch share: a parameter, a constant, the address
// of a variable, or a size of the block or the grid. So they all get the same answer from a test.
#pragma once

#include "analysis/values/values.h"

// So many of its low bits are clear.
typedef struct {
    uint32_t value, bits;
} Premise;

enum { MOST_PREMISES = 24 };

typedef struct {
    Premise items[MOST_PREMISES];
    uint32_t count;
} Premises;

// False if there is no room.
bool add_premise(Premises *premises, Premise premise);

// The variable that a premise reads or takes the address of; NULL for a size.
const Symbol *premise_symbol(const Values *values, Premise premise, int64_t *offset);

// These add the premises that they need, and leave them as they were if they fail.

// A value's remainder by 2^bits.
bool find_residue(const Values *values, uint32_t value, uint32_t bits, Premises *premises,
                  uint64_t *residue);

// `to` less `from`, in all their bits. An index within them must not wrap round between the two.
bool find_difference(const Values *values, uint32_t from, uint32_t to, Premises *premises,
                     int64_t *difference);
