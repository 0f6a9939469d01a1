// The few variants that are timed with care, and the choice among them.
#pragma once

#include "tool/timing/search/trials.h"

// As many as can be timed in so many seconds.
uint32_t finalists_within(double seconds, double run_seconds);

// Trials, the likeliest to win first. There is at least one, and there may be more than `most` if
// the first could yet be turned down.
IdVec choose_finalists(Arena *arena, Trials *trials, uint32_t most, bool must_be_checked);

// Times those that have been checked, and puts the fastest first. False after an error.
bool time_finalists(Trials *trials, uint32_t most, double seconds, Candidates *finalists);

// Sets the report's `best` and the like, once all its launches are timed.
void choose_best(const Candidates *finalists, TimingReport *report);
