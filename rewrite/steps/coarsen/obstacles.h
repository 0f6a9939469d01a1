// What keeps one block from doing the work of several, in any order.
#pragma once

#include "rewrite/steps/coarsen/branches.h"

typedef struct {
    const char *why;   // follows the instruction's text; NULL if nothing is in the way
    InstructionIn at;  // its function is NULL if `why` stands alone
    bool is_suspicion; // it can be done, and may be right
} Obstacle;

static inline Obstacle obstacle_at(const Facts *facts, uint32_t instruction, const char *why) {
    return (Obstacle){why, {facts->function, instruction}, false};
}

typedef enum { NOT_OF_GRID, BLOCK_INDEX, BLOCK_COUNT } GridRole;

// Whether an operand is %ctaid or %nctaid along an axis.
GridRole grid_role(const Function *function, const Operand *operand, uint32_t axis);

Obstacle obstacle_to_turns(const Branches *kernel, uint32_t axis);
