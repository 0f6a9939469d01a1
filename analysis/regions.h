// The stretches of code that ptxas schedules as one, after it has turned short branches into guards
// and unrolled small loops.
#pragma once

#include "analysis/machine.h"

// Blocks `first` to `last`, one after the other, `copies` times over.
typedef struct {
    uint32_t first, last, copies;
} Region;

typedef VEC(Region) Regions;

// They cover the reachable blocks.
Regions regions_find(Arena *arena, const Facts *facts, const Machine *machine);
