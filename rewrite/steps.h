// The steps. Each file named here holds one, or a family of them.
#pragma once

#include "rewrite/site.h"

// barrier.c
StepFunction step_barrier, step_barrier_every;
extern const char plain_barrier[];
bool barrier_is_available(Site *site); // in this version of PTX
bool barrier_is_safe(Site *site, uint32_t instruction, bool after);

// batch.c
StepFunction step_batch;

// demote.c
StepFunction step_demote;

// directives.c
StepFunction step_block, step_limit_registers, step_limit_blocks;

// local_to_registers.c
StepFunction step_local_to_registers;

// local_to_shared.c
StepFunction step_local_to_shared;

// move.c
StepFunction step_move;

// nounroll.c
StepFunction step_nounroll;

// prefetch.c
StepFunction step_prefetch;

// remat.c
StepFunction step_remat;

// small_angles.c
StepFunction step_small_angles;

// spill.c
StepFunction step_spill_to_shared;
