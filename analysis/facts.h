// The analyses of one function in one place. The costlier ones are made on first use.
#pragma once

#include "analysis/dominators.h"
#include "analysis/loops.h"
#include "analysis/pressure.h"
#include "analysis/webs.h"

typedef struct {
    Arena *arena;
    const Function *function;
    Cfg cfg;
    Accesses accesses;
    Liveness liveness;
    Pressure pressure; // in 32-bit slots

    // Use the functions below for these.
    Dominators *dominators;
    Loops *loops;
    Webs *webs;
} Facts;

Facts *facts_new(Arena *arena, const Function *function);

const Dominators *facts_dominators(Facts *facts);
const Loops *facts_loops(Facts *facts);
const Webs *facts_webs(Facts *facts);

static inline const Instruction *instruction_at(const Facts *facts, uint32_t index) {
    return &facts->function->code.items[index];
}

static inline bool is_reachable(const Facts *facts, uint32_t instruction) {
    return cfg_reaches(&facts->cfg, facts->cfg.block_of[instruction]);
}
