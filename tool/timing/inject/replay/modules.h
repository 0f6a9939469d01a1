// The program's contexts and the code that is loaded into them, for the sake of its variables.
//
// CUPTI shows each cubin as it reaches a context, but not whose it is; the program's calls show
// the modules and libraries, but not what they hold. The two are matched by name at a stop.
#pragma once

#include "tool/timing/inject/replay/regions.h"

void context_made(CUcontext context);
void context_destroyed(CUcontext context);

void cubin_entered(CUcontext context, uint32_t id, const char *cubin, size_t size);
void cubin_left(CUcontext context, uint32_t id);

// In the current context. Runtimes before CUDA 12 load theirs unseen, but are seen to use them.
void module_made(CUmodule module);
void module_used(CUmodule module);
void module_lent(CUmodule module, CUlibrary library);
// The program has asked a library for that kernel, or with NULL for anything else.
void library_used(CUlibrary library, const char *kernel);
// A module or a library.
void code_unloaded(const void *handle);

// A module that is not the program's. Call it with `true` before loading it and finding its
// functions, and with `false` after.
void loading_own_code(bool is_loading);

// Another GPU's work may still be writing to memory that this one can reach.
void finish_other_contexts(void);

// Adds a region for the module's variable of that name. False if it has none.
bool add_variable_region(MemoryRegions *regions, CUmodule module, const char *name);

// Adds the variables of all code that is loaded. `own` is the module of the kernel. False if some
// cannot be saved.
bool add_loaded_variables(MemoryRegions *regions, CUmodule own, Failure *failure);

typedef enum {
    HEAP_UNUSED,
    HEAP_USED_BY_OTHERS,
    HEAP_USED_ELSEWHERE, // in another context, which has a heap of its own
    HEAP_USED_BY_KERNEL
} HeapUse;

// Who calls malloc or free, in the code that any context has ever loaded. The last that holds.
HeapUse heap_use(const char *kernel);
