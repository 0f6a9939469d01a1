// Choosing what `local to shared` and `local to registers` move, and when they are worth trying.
#pragma once

#include "analysis/local_pieces.h"
#include "rewrite/candidates.h"
#include "rewrite/site.h"

typedef struct {
    LocalMemory memory;
    LocalPieces all;
    LocalPieces moved; // the most used first
} LocalChoice;

// All that can leave local memory. Each of the others is passed over with its reason.
LocalChoice movable_pieces(Site *site);

// Keeps the most used that fit in this many words, up to the step's N, and returns their size.
// `limit` is a clause that says where the number comes from.
uint64_t keep_fitting(Site *site, LocalChoice *choice, uint64_t words, const char *limit);

static inline bool arrays_cost_stack(const Adviser *adviser) {
    return adviser->costs_stack[CAUSE_INDEXED_ARRAY] || adviser->costs_stack[CAUSE_PARAMETER_COPY];
}

// Proposes a step without its N, and with those that differ, if anything fits in this many words.
void propose_local_moves(Proposer *proposer, Move move, uint64_t words);
