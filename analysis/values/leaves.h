// The values that come from outside a function: literals, special registers and addresses.
#pragma once

#include "analysis/values/table.h"
#include "ptx/model.h"

// For an operand that is not a register, as `bits` wide. NONE if nothing is known of it.
uint32_t leaf_value(ValueTable *table, const Function *function, const Instruction *instruction,
                    const Operand *operand, uint32_t bits);

// "%ntid.x" or its like, if the value is a size of the block or the grid; else NULL.
const char *launch_size_name(const Value *value);

// What a cvta adds to an address, or takes from it.
uint32_t window_value(ValueTable *table, const Opcode *cvta);
