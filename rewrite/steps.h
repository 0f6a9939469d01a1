// The steps. Each file named here holds one, or a family of them.
#pragma once

#include "rewrite/site.h"

// barrier.c
StepFunction step_barrier, step_barrier_every;
extern const char plain_barrier[];
bool barrier_is_safe(Site *site, uint32_t instruction, bool after);
bool is_long_load(Site *site, uint32_t instruction); // from global memory or a texture

// directives.c
StepFunction step_block, step_limit_registers, step_limit_blocks;

// nounroll.c
StepFunction step_nounroll;
