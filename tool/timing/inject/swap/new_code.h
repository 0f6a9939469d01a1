// The modules that were loaded in place of the program's own, and the handles of their kernels.
//
// The program's own image is loaded only when it is needed, as a library beside the new code: for
// the program's questions about a kernel, and for the launches that fall to SERVER_SHIPPED.
#pragma once

#include "tool/timing/inject/coarse_launch.h"

#include <stdatomic.h>

typedef struct NewModule NewModule;

typedef struct {
    NewModule *module;
    const char *names[SERVERS]; // empty for those that it lacks
    NewKernelTerms terms;
    CoarseLayout layout;
    _Atomic enum { LAYOUT_UNREAD, LAYOUT_READ, LAYOUT_WRONG } layout_state;
    atomic_bool has_clusters; // as it was compiled, or as the program has set since
    atomic_bool has_told[SERVERS];
} NewKernel;

// One of the program's handles for a new kernel.
typedef struct KernelBinding {
    struct KernelBinding *next;  // in its bucket
    struct KernelBinding *older; // among all
    _Atomic(NewKernel *) kernel; // NULL once the handle is no longer one
    bool is_function;            // else it is a CUkernel, and so are all of these
    _Atomic(CUfunction) handles[SERVERS];
    struct {
        atomic_uint threads, shared;
    } fitting[SERVERS]; // as far as the driver has said
} KernelBinding;

// Takes over `answer`, an ASK_SWAP, and copies the original unless it is in a wrapper.
NewModule *new_module(Message *answer, const void *original, uint64_t size);
void new_module_free(NewModule *module);

// `handle` is a module or a library. `module` is NULL if it holds the program's own code.
void module_loaded(const void *handle, bool is_library, NewModule *module);
void module_unloaded(const void *handle);

// What the driver gives out for one: its module, and its kernels or functions.
void module_of_library(CUmodule module, CUlibrary library);
void module_of_function(CUmodule module);
void kernel_found(const void *handle, bool is_function, const void *owner, const char *name);
void function_of_kernel(CUfunction function, CUkernel kernel);

// NULL unless `handle` has new code.
KernelBinding *binding_of(CUfunction handle);

// Of the binding's kind; NULL if there is no such kernel.
CUfunction handle_of_server(KernelBinding *binding, Server server);

// In the current context.
CUfunction function_of_server(KernelBinding *binding, Server server);

// The new kernel that a graph's node runs, or NULL. The node is given the program's handles for it.
const NewKernel *restore_handles(CUDA_KERNEL_NODE_PARAMS *node, Server *server);

// The kernels that we have added to a module or library are not for the program to see.
unsigned hidden_kernels(const void *owner);

typedef struct {
    CUfunction *items; // the caller frees them
    size_t count, hidden;
} Handles;

// Empty if it holds the program's own code.
Handles programs_kernels(const void *owner, bool are_functions);
