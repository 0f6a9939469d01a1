// How far a kernel's global accesses move along each axis of its block and its grid. These are
// guesses, which serve only to choose what to try.
#pragma once

#include "ptx/model.h"

enum { AXIS_COUNT = 3 };

// The axis, 1 for y or 2 for z, that would clearly be better than x as the fastest; else 0.
typedef struct {
    uint32_t of_threads, of_blocks;
} BetterAxes;

BetterAxes find_better_axes(const Function *kernel);
