// Spending a budget: variants are built on all cores while the GPU times those that are ready.
#pragma once

#include "tool/timing/search/trials.h"

// Searches from the starting point, and checks those that may be among so many finalists.
void run_trials(Trials *trials, const Moves *moves, bool takes_advice, uint32_t finalists);
