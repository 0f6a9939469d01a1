// Which multiplies ptxas might fuse with which adds.
//
// A `mul` and an `add` or `sub` that both lack a rounding modifier may become one fma, which rounds
// once and so gives other bits. Whether ptxas fuses them depends on what lies between them, on how
// many uses the product has, and on unrolling. A rewrite must leave all three as they are.
#pragma once

#include "analysis/facts.h"

// Two instructions. `multiply` is NONE where there is no such pair.
typedef struct {
    uint32_t multiply, add;
} FusionPair;

#define NO_PAIR ((FusionPair){NONE, NONE})

typedef struct {
    Facts *facts;
    // By web, and one more entry that stands for local memory.
    uint32_t *multiply; // one whose product can reach it, or NONE
    uint32_t *add;      // one that it can reach, or NONE
    Liveness products;  // of the webs that have both
    SparseSet live;
} Fusion;

Fusion *fusion_analyse(Facts *facts);

// A pair whose product passes through this web.
FusionPair fusion_through(const Fusion *fusion, uint32_t web);
FusionPair fusion_through_local_memory(const Fusion *fusion);

// A pair whose product this instruction makes, copies or uses.
FusionPair fusion_at(const Fusion *fusion, uint32_t instruction);

// A pair whose product is on its way just before, or just after, an instruction.
FusionPair fusion_across(Fusion *fusion, uint32_t instruction, bool after);

// A pair that unrolling this loop, or ceasing to, could join or part.
FusionPair fusion_by_unrolling(const Fusion *fusion, uint32_t loop);
