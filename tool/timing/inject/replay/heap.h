// The device heap, from which kernels take memory with malloc. No call of the driver says where it
// is, so a kernel of ours takes what is free and gives it back.
#pragma once

#include "tool/timing/inject/replay/kernels.h"
#include "tool/timing/inject/replay/regions.h"

// Adds the current context's, if a kernel has used it. False if it cannot be found.
bool add_heap_region(MemoryRegions *regions, Queue *queue);
