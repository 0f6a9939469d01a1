// Writes a kernel's body as a plan has folded it.
#pragma once

#include "rewrite/steps/specialize/fold_plan.h"

// False, and the step is refused, if a copy would need variables of its own.
bool can_copy_body(Site *site);

// Adds it after the original, with registers and labels of its own. Returns its first label.
Term append_folded_body(Site *site, const FoldPlan *plan);

// In place of the original.
void fold_in_place(Site *site, const FoldPlan *plan);

// The first instruction of each body that the steps so far have added to a kernel, in order.
IdVec added_bodies(Arena *arena, const Draft *draft, const Function *kernel);
