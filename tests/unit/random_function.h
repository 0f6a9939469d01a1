// Random functions for the allocators: any shape of CFG, every width, guards, and reads of
// registers that were never written. They parse, but are not meant for ptxas.
#pragma once

#include "tests/unit/unit.h"

// The most slots that one of their instructions needs.
enum { RANDOM_FUNCTION_NEED = 6 };

const char *random_function(Arena *arena, uint64_t seed);

// Straight-line code behind bounds checks, with no value wider than a slot and none left unread.
const char *random_simple_kernel(Arena *arena, uint64_t seed);
