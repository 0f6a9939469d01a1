// How far a kernel's global accesses move along each axis of its block and its grid. These are
// guesses, as a size that is known only at run time counts as a usual one.
#pragma once

#include "analysis/values/values.h"

enum { AXIS_COUNT = 3 };

typedef struct {
    double size;                     // of the value itself, as a factor
    double per_unit[2 * AXIS_COUNT]; // of %tid.x, .y and .z, and then of %ctaid
    uint32_t tangled; // a bit for each of those that may enter it other than by sums and products
} Slope;

// By value number.
const Slope *find_slopes(Arena *arena, const Values *values);

// The axis, 1 for y or 2 for z, that would clearly be better than x as the fastest; else 0.
typedef struct {
    uint32_t of_threads, of_blocks;
} BetterAxes;

BetterAxes find_better_axes(const Function *kernel);
