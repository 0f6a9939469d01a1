// Why each object is in local memory.
#pragma once

#include "analysis/local_memory.h"

// local_memory_find(), with a cause for each object.
LocalMemory local_memory_explain(Facts *facts);

// Whether an instruction reads the table, or calls the function, of the trigonometric slow path.
bool is_trig_slow_path(Facts *facts, uint32_t instruction);

// Whether a function is that slow path.
bool is_trig_reduction(const Function *function);
