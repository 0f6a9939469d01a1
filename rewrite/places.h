// From the places that a step names to a function's instructions.
#pragma once

#include "rewrite/site.h"

// Consecutive instructions, both ends included.
typedef struct {
    uint32_t first, last;
} Run;

typedef VEC(Run) Runs;

// Empty if the place is not in this function.
Runs find_place(Site *site, Place place);
Runs find_range(Site *site, Range range);

// For each instruction, whether it is in the step's range. Without a range, all are.
bool *instructions_in_range(Site *site);

// For each loop, whether the step's place picks it out. Without a place, all are picked.
bool *loops_at_place(Site *site);
