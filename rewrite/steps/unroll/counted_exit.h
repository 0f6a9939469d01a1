// A loop's exit that compares a counter with a limit, so that its answers are known in advance.
//
// With `gap` from the counter's first value to the limit and `stride` for each iteration, both as
// unsigned numbers in the direction of counting, test k (from 0) stays in the loop if
// k * stride < gap. That holds however the counter wraps round afterwards.
#pragma once

#include "rewrite/loop_copy.h"

typedef struct {
    uint32_t branch; // NONE if the loop has no such exit
    uint32_t comparison;
    const Operand *counter, *limit;
    Type type;
    bool is_last; // the branch ends an iteration
    bool counts_down;
    bool is_ordered;   // by < or <=; else the loop runs until the two are equal
    bool is_inclusive; // by <=
    uint64_t stride;   // 0 if it is known only at run time
    bool has_known_gap;
    uint64_t gap;
    IdVec slice; // what leads to the comparison from the loop's head, in order, with it
} CountedExit;

CountedExit find_counted_exit(Site *site, const LoopOutline *outline);

typedef struct {
    Term gap;    // a new register
    Term stride; // one too, or an immediate
} Countdown;

// Works both out at the loop's head, and changes none of the function's own registers.
Countdown start_countdown(LoopCopier *copier, const CountedExit *exit);
