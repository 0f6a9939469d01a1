// A graph's node may hold another kernel, grid and parameters than the program gave it. The program
// reads back only its own, so whatever it sets next is a whole launch, which is redirected afresh.
#pragma once

#include "tool/timing/inject/swap/serving.h"

// Turns what the driver says of a node into what the program gave it.
Service restore_node(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *kernel);

// NO_SERVER if it runs another kernel.
Server server_in_node(CUgraphNode node, const KernelBinding *binding);

// Points the launch at copies of its values, which the caller frees. The program may have passed a
// node's own, and the driver frees those before it reads them if the node's function changes.
void *copy_values(KernelLaunch *launch, KernelBinding *binding);

// Before a node gets the attributes of `model`, and then `attribute` unless that is NULL, gives it
// a kernel that is right for them.
void prepare_node(CUgraphNode node, CUgraphNode model, CUlaunchAttribute *attribute);

// Ends the program if it gives a node one of our coarse kernels. It has then read a node back by a
// call that is newer than this library, and the grid may mean either.
void refuse_leaked_kernel(CUfunction handle);
