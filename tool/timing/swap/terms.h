// What `run` is asked to do, and the terms in which it tells what was done.
#pragma once

#include "rewrite/script.h"
#include "tool/timing/inject/protocol.h"

// The session's --kernel, --ptxas, -Xptxas and --dynamic-shared belong to the plan too.
typedef struct {
    const Script *script;   // may be NULL
    Strings edited_ptx;     // the paths of the --ptx files
    bool force;             // as in `build`
    bool needs_no_fallback; // the caller knows that the new code covers every launch
} SwapPlan;

// A kernel whose code is new. The module's other kernels are as they were.
typedef struct {
    const char *name;
    const char *change; // for the user: its steps, or the edited file
    NewKernelTerms terms;
} SwappedKernel;

typedef VEC(SwappedKernel) SwappedKernels;

// How the `change` of a kernel begins that no step or edit was for.
#define WITH_ITS_MODULE "assembled again with its module"

static inline bool is_bystander(const SwappedKernel *kernel) {
    return slice_starts_with(slice_of(kernel->change), WITH_ITS_MODULE);
}

typedef struct {
    const char *what; // "scan, reduce"; or "kernel scan*", "--kernel scan*", "scan.ptx"
    const char *why;  // NULL if all that is known is that no such kernel was loaded
} SwapMiss;

typedef VEC(SwapMiss) SwapMisses;
