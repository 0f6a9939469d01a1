// What a set of times says. Times have long tails, so all of this goes by order, and assumes no
// distribution.
#pragma once

#include "tool/results/timing.h"

typedef VEC(double) Samples;

void sort_samples(double *samples, uint32_t count);

// The median, between two of the samples that hold the true median 99 times in 100.
Interval median_interval(const Samples *samples);

// The ratio of the medians. Its interval comes from the ratios within each round, so that a drift
// of the clock, which slows both alike, does not widen it.
Interval speedup_between(const Samples *original, const Samples *variant);

// Faster or slower only if the whole interval agrees, and the change is more than two loads of the
// same code show.
Pace pace_of(Interval speedup, double original_microseconds);

// Fisher and Yates's shuffle.
void shuffle(uint32_t *items, uint32_t count, uint64_t *seed);
