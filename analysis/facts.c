#include "analysis/facts.h"

Facts *facts_new(Arena *arena, const Function *function) {
    Facts *facts = ARENA_NEW(arena, Facts);
    facts->arena = arena;
    facts->function = function;
    facts->cfg = cfg_build(arena, function);
    facts->accesses = register_accesses(arena, function, &facts->cfg);
    facts->liveness = liveness_solve(arena, &facts->cfg, &facts->accesses);
    facts->pressure =
        pressure_of(arena, &facts->cfg, &facts->liveness, slot_weights(arena, function));
    return facts;
}

const Dominators *facts_dominators(Facts *facts) {
    if (!facts->dominators) {
        facts->dominators = ARENA_NEW(facts->arena, Dominators);
        *facts->dominators = dominators_build(facts->arena, &facts->cfg);
    }
    return facts->dominators;
}

const Loops *facts_loops(Facts *facts) {
    if (!facts->loops) {
        facts->loops = ARENA_NEW(facts->arena, Loops);
        *facts->loops = loops_build(facts->arena, &facts->cfg);
    }
    return facts->loops;
}

const Webs *facts_webs(Facts *facts) {
    if (!facts->webs) {
        facts->webs = ARENA_NEW(facts->arena, Webs);
        *facts->webs = webs_build(facts->arena, &facts->cfg, &facts->accesses, &facts->liveness);
    }
    return facts->webs;
}
