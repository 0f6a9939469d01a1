// A graph's node may hold another kernel, grid and parameters than the program gave it. The program
// reads back only its own, so whatever it sets next is a whole launch, which is redirected afresh.
#pragma once

#include "tool/timing/inject/launch.h"

// Turns what the driver says of a node into what the program gave it.
Service restore_node(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *kernel);

// Before a node gets the attributes of `model`, and then `attribute` unless that is NULL, gives it
// a kernel that is right for them.
void prepare_node(CUgraphNode node, CUgraphNode model, CUlaunchAttribute *attribute);

// Ends the program if it gives a node one of our coarse kernels. It has then read a node back by a
// call that is newer than this library, and the grid may mean either.
void refuse_leaked_kernel(CUfunction handle);
