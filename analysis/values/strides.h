// Values that gain the same on every iteration of a loop. These add to the table of values.
#pragma once

#include "analysis/values/values.h"

// What a value gains from one iteration to the next, which is invariant in the loop; else NONE.
uint32_t value_stride(Values *values, uint32_t value, uint32_t loop);

// A sum of invariants and induction variables, as it is in the first iteration; else NONE.
uint32_t value_at_start(Values *values, uint32_t value, uint32_t loop);
