// What is worth trying on a kernel, going by the analysis.
#pragma once

#include "rewrite/candidates.h"
#include "tool/timing/subject.h"

typedef struct {
    uint8_t choice[SLOT_COUNT];
} Recipe;

// The first move of each slot is to do nothing. The likelier ones come next. A move may have
// several steps, a line for each.
typedef struct {
    VEC(Move) slots[SLOT_COUNT];
    uint8_t roomy;       // the limit that leaves ptxas the most registers
    VEC(Recipe) advised; // to be tried first
} Moves;

// The caller fills in the proposer as far as its `block`. Without `may_bound`, no move needs a
// block bound.
Moves moves_for(Proposer proposer, bool may_bound);

// Appends a recipe's steps, and says whether they need a block bound before them.
bool add_recipe_steps(Arena *arena, const Moves *moves, Recipe recipe, Strings *steps);
