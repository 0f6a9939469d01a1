// Finding the steps that make one kernel fastest. They are searched at its weightiest launch, and
// the finalists are then timed at the others.
#pragma once

#include "tool/timing/tuning/launch_search.h"

typedef struct {
    // The caller sets these.
    TimedKernel kernel;
    SearchTerms terms;   // the budget is needed only at its first stop
    Diagnostics *errors; // for what keeps it from being tuned

    Candidates finalists;
    TimingReport report;
} KernelTuner;

// Makes it the owner of its stops, and asks for the first. False after an error.
bool tuner_start(KernelTuner *tuner);

// At one of its stops, which the tour has just given.
void tuner_visit(KernelTuner *tuner, Stop *stop);

// Chooses the best. False if it was not searched.
bool tuner_finish(KernelTuner *tuner);
