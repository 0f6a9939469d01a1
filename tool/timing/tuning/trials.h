// The search at one launch, within a budget: variants are built on all cores while the GPU times
// those that are ready.
#pragma once

#include "tool/timing/tuning/candidate.h"
#include "tool/timing/tuning/search.h"
#include "tool/timing/tuning/workshop.h"

typedef struct {
    // The caller sets these.
    Replayer *replayer;
    CandidateTerms terms;
    double start, deadline; // the second for all but the timing of the finalists

    Screener screener;
    RecipeSearch search;
    Candidates candidates; // one for each of its trials
    Workshop workshop;
    IdVec building, ready; // trials
    uint32_t checks_out;
    VEC(Screening) screenings;
    NumberMap screened;       // by machine code: its place among those
    double build_seconds;     // that one takes, lately
    double builds_in_a_check; // likewise: how many times as long that takes
    uint32_t failures;        // faults and hangs
    SearchSummary summary;
} Trials;

// Searches from the starting point, and checks those that may be among so many finalists.
void run_trials(Trials *trials, const Moves *moves, bool takes_advice, uint32_t finalists);
