// Writes the interleaved form at the kernel's entry. A block that lacks a turn, or that has to
// restart, goes on to the code below it.
#pragma once

#include "rewrite/steps/coarsen/lockstep_plan.h"
#include "rewrite/steps/coarsen/turns.h"

void write_lockstep(Site *site, const LockstepPlan *plan, const Turns *turns);
