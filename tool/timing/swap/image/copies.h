// Copies of kernels as they were, added to the PTX that replaces theirs. Being in the same module,
// they have the same variables. A callee is copied too if it has changed, or calls one that has.
#pragma once

#include "ptx/model.h"
#include "support/diagnostics.h"

// One of the modules that are linked together.
typedef struct {
    const PtxFile *old; // NULL if there is no PTX of it
    const PtxFile *new; // NULL if it has not changed

    const PtxFile *with_copies; // NULL if it needs none
    Strings copied;             // by their old names
} ModuleVersions;

// A kernel that runs nothing new gets no copy. False after an error.
bool copy_originals(Arena *arena, ModuleVersions *modules, uint32_t count, const Strings *kernels,
                    Diagnostics *diagnostics);
