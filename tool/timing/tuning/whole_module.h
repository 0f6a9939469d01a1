// ptxas's own options are tried on the kernel alone, as other steps are. But they reach its whole
// module, so one that is to be the best must then pass for all of that.
#pragma once

#include "tool/timing/timed_kernel.h"

// Sets what the finalist's report says of that, and returns whether it passed.
bool passes_for_module(const TimedKernel *kernel, VariantReport *variant);
