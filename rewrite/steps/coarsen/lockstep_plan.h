// Finds which values depend on the turn, and so what becomes of each branch.
#pragma once

#include "rewrite/steps/coarsen/lockstep_form.h"

LockstepPlan plan_lockstep(Branches *branches, uint32_t factor, uint32_t axis);

// Whether turns that agree to go from a forking branch to this block stay together.
bool stays_in_step(const LockstepPlan *plan, uint32_t branch, uint32_t successor);
