// Another build of the program's kernel, made to stand in for it.
#pragma once

#include "tool/timing/inject/coarse_launch.h"
#include "tool/timing/inject/replay/snapshot.h"

// A substitute is a module of its own, so it has its own __device__ and __constant__ variables.
typedef struct {
    CUdeviceptr here;
    CUdeviceptr source; // the program's variable; or a copy of this one's first value
    uint64_t bytes;
    bool owns_source;
    bool is_returned; // the kernel may write it, and the program has it
} Variable;

typedef struct {
    CUmodule module; // NULL for the program's own kernel
    CUfunction function;
    CoarseLaunch *coarse;       // NULL unless that function is a coarse kernel
    const char *why_not_coarse; // if the module has one all the same
    LIST(Variable) variables;
} Substitute;

// `request` is an ASK_LOAD. False, with the reason in the queue, if it cannot stand in.
bool substitute_load(Substitute *substitute, const Message *request, const KernelLaunch *launch,
                     CUfunction original, const Snapshot *snapshot);
void substitute_unload(Substitute *substitute);

// Before a run, gives its variables the program's values. After it, passes its writes on to the
// program's, where they are compared like any other memory.
bool substitute_fill_variables(const Substitute *substitute, Queue *queue);
bool substitute_return_variables(const Substitute *substitute, const Snapshot *snapshot);

KernelFacts kernel_facts(CUfunction function);
