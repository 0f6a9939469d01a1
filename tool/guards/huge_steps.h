// Whether a rewrite could have ptxas 13.0 miscount a loop. Any change to a function can tip ptxas
// into unrolling it, and it takes the sum of several steps for a signed 32-bit number.
#pragma once

#include "rewrite/draft.h"

typedef struct {
    const char *objection; // NULL if there is none
    Span place;            // of the step, in the original
} StepCheck;

StepCheck check_huge_steps(const PtxFile *original, const Draft *draft);
