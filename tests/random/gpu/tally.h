// The counts of a run.
#pragma once

#include "tests/random/gpu/batch.h"

typedef struct {
    uint32_t applied, pinned, held, refused, with_other_code, applied_unchecked;
    uint32_t harms[HARM_COUNT], unchecked_harms[HARM_COUNT];
} RewriteCounts;

typedef struct {
    RewriteCounts all;
    RewriteCounts *by_step; // of the scripts that hold each step of the table
    uint32_t kernels, cuda_kernels, flawed_kernels;
} RunTally;

RunTally tally_new(Arena *arena);
void tally_add(RunTally *tally, const Experiment *experiment, const RewriteFinding *finding);

// Without a GPU, there are no counts of what running would show.
void tally_print(const RunTally *tally, bool has_run, bool has_run_unchecked);
