// Whether instructions may be moved, and the words for why not.
#pragma once

#include "rewrite/places.h"

// Where moved instructions land: just before `instruction`, which may be its block's end.
typedef struct {
    uint32_t block, instruction;
    Point point;
} Landing;

// Like unsafe(): false after a refusal, true if the move is safe or forced. Lists in `crossed` the
// instructions that it passes.
bool move_is_allowed(Site *site, Run run, Landing landing, IdVec *crossed);

// Whether the code moves up, towards the entry.
bool lands_above(Site *site, Run run, Landing landing);

// Why `mover` cannot pass `other`.
const char *dependence_objection(Site *site, Dependence dependence, uint32_t mover, uint32_t other);

// The first name in an instruction that would mean something else, or nothing, at an offset.
// Empty if there is none.
Slice name_lost_at(const Function *function, uint32_t instruction, uint32_t offset);
