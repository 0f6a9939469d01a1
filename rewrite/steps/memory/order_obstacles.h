// What could show which threads form a warp, or in which order threads or blocks run.
//
// A kernel with no data race shows neither. That cannot be proved, so the obstacles include every
// access that has the look of a race.
#pragma once

#include "analysis/flow/calls.h"
#include "rewrite/steps/memory/axis_strides.h"

static inline const char *coordinate_name(bool of_threads) {
    return of_threads ? "%tid" : "%ctaid";
}

// The axis of the coordinate that an operand reads; AXIS_COUNT for all at once; else NONE.
uint32_t axis_read(const Function *function, const Operand *operand, const char *name);

typedef struct {
    const char *why; // NULL if there is none
    InstructionIn at;
} OrderObstacle;

// In a kernel, or in what it calls.
OrderObstacle find_order_obstacle(const CallGraph *graph, const Function *kernel, bool of_threads);
