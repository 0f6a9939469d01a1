// The state of the search at one launch.
#pragma once

#include "tool/timing/search/candidate.h"
#include "tool/timing/search/search.h"
#include "tool/timing/search/workshop.h"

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

static inline Arena *arena_of(const Trials *trials) {
    return trials->replayer->session->arena;
}
