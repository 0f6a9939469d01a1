// The machine code that ptxas wrote.
#pragma once

#include "toolchain/ptxas.h"

// An error unless the file is whole: ptxas succeeds even if its last writes fail.
bool cubin_read(Arena *arena, const Ptxas *ptxas, const Assembly *assembly, Slice *cubin,
                Diagnostics *diagnostics);
