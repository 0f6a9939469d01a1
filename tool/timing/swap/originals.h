// Putting kernels as they were into the new code, for the launches that this does not cover.
#pragma once

#include "tool/timing/swap/matching.h"

// What stands in for a unit. All is empty if it has not changed.
typedef struct {
    const PtxFile *file;
    Strings options;      // that steps give ptxas
    Slice before, after;  // the cubins of its own PTX, if it has any, and of `file`
    const UnitWork *work; // NULL if it has changed only for a copy
} NewUnit;

// Brings `units` up to date. It is an error if a copy might give other bits than the original, or
// might change those of the code around it.
bool add_originals(const PartedPlan *plan, Makeup *makeup, const bool *enabled,
                   const Strings *kernels, NewUnit *units, Diagnostics *diagnostics);
