// The search for a kernel's steps, at its weightiest launch.
#pragma once

#include "tool/timing/search/finalists.h"

typedef struct {
    Script given;       // the user's steps
    bool may_bound;     // steps may tie it to the program's blocks
    bool shares_budget; // with weightier kernels, so it gives up early where little is to be gained
    double budget;      // in seconds
} SearchTerms;

// Returns the finalists, and adds their times at this launch to the report; not after an error.
Candidates search_at_launch(const SearchTerms *asked, Replayer *replayer, TimingReport *report);
