// The code and the memory that turns cannot have in lockstep, or only one turn at a time.
#pragma once

#include "analysis/footprint.h"
#include "rewrite/steps/coarsen/lockstep_form.h"

// Finds the runs and the local variables, which each turn has to itself.
Obstacle prepare_lockstep(LockstepPlan *plan);

// Whether there is room for each turn's variables, once it is known which those are.
Obstacle obstacle_to_copies(const LockstepPlan *plan, const Footprint *footprint);
