// What `explain` would advise for the program's launches, as the first recipes to time.
#pragma once

#include "tool/timing/search/candidate.h"

// `moves` may be a shallow copy of some that another thread reads.
void add_advised_recipes(Arena *arena, const CandidateTerms *terms, double deadline, Moves *moves);
