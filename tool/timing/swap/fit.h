// Whether new machine code fits the program that was built for the old, read from the two cubins.
#pragma once

#include "tool/machine/cubin_contents.h"
#include "tool/timing/swap/terms.h"

// "it lacks the variable count of 4 bytes"; NULL if it has every kernel, parameter and variable.
const char *why_unfit(Arena *arena, Slice old_cubin, const CubinContents *old, Slice new_cubin,
                      const CubinContents *new);

// The launches that `new` takes.
Coverage coverage_beside(Target gpu, const CubinFunction *old, const CubinFunction *new);

// Those that it has lost, as "blocks of more than 256 threads"; or NULL.
const char *lost_launches(Arena *arena, Target gpu, const CubinFunction *old,
                          const CubinFunction *new);
