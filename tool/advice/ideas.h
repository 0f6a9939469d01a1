// The ideas that the steps have for a kernel.
#pragma once

#include "rewrite/candidates.h"
#include "tool/measure/trial.h"
#include "tool/results/roles.h"

// A kernel as it is before any step.
typedef struct {
    KernelTrial plain; // with its baseline
    const Gpu *gpu;
    Resources ptxas; // all UNKNOWN if ptxas has too few registers to assemble it
    Launch launch;   // with those figures
    bool costs_stack[CAUSE_COUNT];
    const Roles *roles; // NULL if they were not read
} StartingPoint;

static inline bool hangs(const StartingPoint *start) {
    return start->roles && start->roles->exceed_pool && !start->roles->are_ignored;
}

// That the trial's kernel was written in.
SourceLanguage language_of(Arena *arena, const KernelTrial *plain);

// A level is worth having if it keeps half the occupancy, and nothing but registers bars it.
Adviser gather_ideas(Arena *arena, const StartingPoint *start);
