// ptxas 13.0 unrolls a loop with a constant step by the distance from its counter to its limit. It
// miscounts the iterations if that overflows as a signed number, or if several steps together do.
#pragma once

#include "rewrite/steps/specialize/ranges.h"

bool may_be_miscounted(const Ranges *ranges, uint32_t loop);

// By instruction: it opens such a loop, whose step only the givens have made constant, and which
// has no `nounroll` pragma yet.
bool *find_loops_to_keep_rolled(const Ranges *ranges);

// Whether several of it together may overflow 32 bits.
bool adds_huge_literal(const Instruction *instruction);

// Whether the instruction's counter decides when a loop ends that has no `nounroll` pragma.
bool steps_unrollable_loop(Facts *facts, uint32_t index);
