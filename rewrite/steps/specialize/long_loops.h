// ptxas 13.0 unrolls a loop with a constant step by the distance from its counter to its limit. It
// miscounts the iterations if that overflows as a signed number, or if several steps together do.
#pragma once

#include "rewrite/steps/specialize/ranges.h"

enum { MOST_COPIES = 64 }; // more than ptxas makes of a loop

bool may_be_miscounted(const Ranges *ranges, uint32_t loop);

// By instruction: it opens such a loop, whose step only the givens have made constant, and which
// has no `nounroll` pragma yet.
bool *find_loops_to_keep_rolled(const Ranges *ranges);

// Whether a branch out of the loop reads that comparison.
bool decides_exit(Facts *facts, uint32_t loop, uint32_t setp);
