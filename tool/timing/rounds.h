// Checking variants' results, and timing them fairly.
#pragma once

#include "tool/timing/replayer.h"

// Runs the program's kernel a few times, and chooses the state of the cache. False, after an error,
// if its results differ from run to run by more than the tolerance.
bool prepare_own_kernel(Replayer *replayer);

// Runs a variant once and compares all memory. False if it is not ok, or does not match.
bool check_variant(Replayer *replayer, TimedVariant *variant, double *microseconds);

// Times those that are ok and the program's own kernel, in an order that is new in each round, and
// fills in their reports. False after an error.
bool time_variants(Replayer *replayer, const Variants *variants, uint32_t rounds);

// Checks and times variants for a report. `seconds` is what the rounds may take.
bool measure_variants(Replayer *replayer, const Variants *variants, double seconds);

// The same where the program's own run has the last word, so that a long kernel may get too few
// rounds for an interval.
bool measure_within(Replayer *replayer, const Variants *variants, double seconds);

// With restoring the memory.
double seconds_per_run(Replayer *replayer);
