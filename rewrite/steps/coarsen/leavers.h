// Threads that finish a turn while others still wait for their block or warp. In the original they
// had exited, and so no longer counted.
#pragma once

#include "rewrite/steps/coarsen/obstacles.h"

typedef struct {
    IdVec partings; // the branches at which lanes leave all warp operations behind
    IdVec masked;   // the operations whose masks must then leave those lanes out
    Obstacle obstacle;
} Leavers;

Leavers find_leavers(Branches *branches);
