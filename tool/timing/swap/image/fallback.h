// Whether a launch that the new code does not cover can be sent to the original, and how.
#pragma once

#include "tool/timing/swap/image/makeup.h"

// Whether its kernels do the same from a second load, as it has no variables. Else the original
// must be copied into the new module; see originals.h.
bool can_be_loaded_twice(Arena *arena, Slice cubin, const CubinContents *contents);

// Such a launch passes no hook.
bool may_be_launched_by_kernel(Makeup *makeup, const char *kernel);

// Whether a variable is one of the strings and tables that compilers make, which nothing writes.
bool is_compilers_constant(Slice name);
