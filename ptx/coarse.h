// The second kernel that `coarsen` adds, as the PTX alone shows it.
//
// For a kernel K it is K$coarse. Its parameters are K's and then a .u32, whose name gives the axis
// and N: `$blocks_x_by_4`. That takes the original count of blocks along the axis, and the launch
// has ceil(count / N) blocks there. All else is as in the original launch.
#pragma once

#include "ptx/model.h"

typedef struct {
    const Function *kernel; // the second one; NULL if there is none
    uint32_t factor;        // N
    uint32_t axis;          // 0 for x, 1 for y
} Coarsening;

const char *coarse_name(Arena *arena, const char *kernel);
const char *coarse_parameter_name(Arena *arena, uint32_t factor, uint32_t axis);

// K for K$coarse. Any other name is returned whole.
Slice name_before_coarsening(const char *name);

// Of a function that may be a second kernel.
Coarsening coarsening_in(const Function *function);

// Of the module's kernel with this name.
Coarsening coarsening_of(const Module *module, const char *kernel);

// The kernel that a second one was made from; NULL for any other function.
const Function *original_of_coarse(const Function *function);

static inline uint32_t coarse_blocks(uint32_t blocks, uint32_t factor) {
    return blocks / factor + (blocks % factor != 0);
}
