// The interleaved form runs all turns together, instruction by instruction. Nothing orders
// different blocks, so any interleaving is a way in which the original could have run.
//
// A plan says what is done once for all turns, and what happens where they might part.
#pragma once

#include "rewrite/steps/coarsen/obstacles.h"

typedef enum { SAME_IN_ALL, VARIES_BY_INDEX, VARIES_BY_DATA } Variation;

// What becomes of a branch.
typedef enum {
    FORK_NONE,    // all turns go the same way
    FORK_RESTART, // if they do not, nothing has been done yet, and the serial form starts afresh
    FORK_WHILE_AGREED, // if they do not, each runs the branch's region by itself
    FORK_ALWAYS,       // each does so in any case
} Fork;

// Instructions that one turn must finish before the next starts them.
typedef struct {
    uint32_t end;   // 0 if there is no run
    uint32_t scope; // the { } that declares a call's parameters, or 0
} WholeRun;

typedef struct {
    Branches *branches;
    uint32_t factor, axis;
    uint8_t *of_register, *of_instruction; // Variation
    bool *is_copied;                       // by symbol: each turn has its own
    WholeRun *runs;                        // by the instruction that starts one
    uint8_t *forks;                        // by block
    bool *is_in_step;                      // by block: the turns can come to it together
    uint64_t size;                         // in instructions
    bool has_shared;
    Obstacle obstacle;
} LockstepPlan;
