// Which recipe to try next, given how the earlier ones did. It runs nothing itself.
//
// Each recipe is one move away from an earlier one, its base. The next is always the one with the
// best forecast, so the search may be stopped at any time, and many trials may be under way at
// once. Any move may be added to the start and to the leaders. Moves seldom pay alone: a prefetch
// needs registers to land in, and constants help most once a loop is unrolled. So the best of each
// family is a base too, for the moves that suit it.
#pragma once

#include "tool/timing/search/forecast.h"

// Initialise with {arena, moves}. More moves may be appended between calls.
typedef struct {
    Arena *arena;
    const Moves *moves;
    TrialList trials; // the first is to do nothing
    NumberMap known;

    bool is_current; // the rest has been worked out from the trials as they are
    Forecasts forecasts;
    IdVec leaders;      // the best first; each gains, and none merely adds to a better one
    IdVec family_bests; // no trial twice
} RecipeSearch;

// With the speed-up of doing nothing.
void search_start(RecipeSearch *search, double speedup);

// Appends a waiting trial, and returns its index. NONE if there is none with a higher priority.
uint32_t search_propose(RecipeSearch *search, double least_priority);

// Whether it has any to propose.
bool search_has_more(RecipeSearch *search);

// Of a waiting trial, by all that is known now. It is about the gain to hope for: 0.1 for 10%.
double search_priority(RecipeSearch *search, uint32_t trial);

// For changing a trial.
Trial *search_edit(RecipeSearch *search, uint32_t trial);

IdVec search_leaders(RecipeSearch *search);

// Whether it does not count: the like of one of its moves has done harm, or the check has refused
// that before and has not passed this trial.
bool search_doubts(RecipeSearch *search, uint32_t trial);
