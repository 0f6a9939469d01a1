// Timing a variant just enough to rank it.
#pragma once

#include "tool/timing/replayer.h"

typedef struct {
    double speedup; // less what the timer adds; 0 if it did not run
    uint32_t runs;
    bool differs; // from the program's kernel, where no tolerance was given
} Screening;

// Initialise with {replayer, allowance}.
typedef struct {
    Replayer *replayer;
    double allowance; // the seconds that more runs of one variant are worth
    double lead;      // the speed-up to beat

    Samples own; // the latest times of the program's kernel
    double own_timed_at;
    double seconds; // spent so far
} Screener;

// `par` is the speed-up that it was to improve on. A clear loser gets one or two runs. What becomes
// of the variant is in its report.
Screening screen_variant(Screener *screener, TimedVariant *variant, double par);
