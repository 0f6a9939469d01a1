// Where a function's threads may part, where they meet again, and what they do in between.
#pragma once

#include "analysis/facts.h"
#include "analysis/flow/calls.h"

// What an instruction does that concerns other threads. A call does all that its callees do.
typedef enum {
    MEETS_BLOCK = 1 << 0, // a barrier
    MEETS_LANES = 1 << 1, // waits for the lanes of a mask
    NEEDS_WARP = 1 << 2,  // depends in another way on which lanes run it together
    USES_SHARED = 1 << 3, // may touch shared memory
    LEAVES_MARK = 1 << 4, // its effect outlasts the block
    MEETS_OTHERS = MEETS_BLOCK | MEETS_LANES | NEEDS_WARP,
} Deed;

// Lists are by block. A branch is named by the block that it ends.
typedef struct {
    Arena *arena;
    Facts *facts;
    const CallGraph *graph;
    Lists successors;  // as in the Cfg, but `exit` leads to the return block
    uint32_t *meeting; // the immediate post-dominator
    uint8_t *deeds;
    uint8_t *deeds_ahead; // its own, and those of all that can follow
    bool *is_divergent;   // threads of one block may leave it in different ways
    bool *differs;        // by register: among the threads of a block
    SparseSet region, side;
} Branches;

Branches *branches_new(Arena *arena, const CallGraph *graph, Facts *facts);

uint32_t deeds_of(const Branches *branches, uint32_t index);

static inline uint32_t last_of(const Branches *branches, uint32_t block) {
    return branches->facts->cfg.blocks[block].end - 1;
}

// The blocks that can run after a branch and before its meeting. It lasts until the next call.
const SparseSet *region_of(Branches *branches, uint32_t branch);

uint32_t deeds_in(const Branches *branches, const SparseSet *blocks);

// The first instruction of the region that does any of these; NONE if there is none.
uint32_t first_deed(Branches *branches, uint32_t branch, uint32_t deeds);

// The successor after which none of these deeds can follow, if there are two; else NONE.
uint32_t side_without(const Branches *branches, uint32_t branch, uint32_t deeds);

// How many of its successors can come to any of these deeds before the meeting.
uint32_t count_sides_with(Branches *branches, uint32_t branch, uint32_t deeds);

// Where a guarded bra, ret or exit leads if its guard holds. Otherwise it leads to the next block.
uint32_t block_taken(const Branches *branches, uint32_t branch);

bool is_live_into(const Branches *branches, uint32_t block, uint32_t reg);
