// What a build, a check or a timing means for a trial.
#pragma once

#include "tool/timing/search/trials.h"

// Builds, checks and times the user's steps alone, whatever the budget. If its variant is not
// sound, there is nothing to search.
const Candidate *try_starting_point(Trials *trials);

// It is then refused, has the time of another with the same machine code, or is ready.
void settle_build(Trials *trials, uint32_t index, const CandidateBuild *build);

// Times one that is ready.
void settle_timing(Trials *trials, uint32_t index);

// It is timed again if the check has changed its machine code.
void settle_check(Trials *trials, uint32_t index, const CandidateBuild *build);

// The counts, and a record of each trial that was built.
const SearchSummary *sum_up_trials(Trials *trials);

void drop_id(IdVec *list, uint32_t id);
