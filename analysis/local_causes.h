// Why each object is in local memory. Part of local_memory_find().
#pragma once

#include "analysis/local_memory.h"

// `escapes` pairs an object with each instruction that lets its address go.
void assign_causes(Facts *facts, const Address *addresses, const KeyedIds *escapes,
                   LocalMemory *memory);
