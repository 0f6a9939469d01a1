// The simulated driver's modules, kernels and launches.
#pragma once

#include "tests/mock/driver/driver.h"

enum { MOST_PARAMETERS = 64, ARGUMENT_BYTES = 4096 };

typedef struct Launch Launch;

// Does a kernel's work, and returns its microseconds.
typedef double Behaviour(const Launch *launch);

typedef struct {
    const char *name;
    Behaviour *behaviour;
    int registers, shared, stack;
    uint32_t bound[3], required[3]; // of its block; or 0
    uint32_t parameter_count;
    struct {
        uint32_t offset, size;
    } parameters[MOST_PARAMETERS];
} Entry;

typedef struct {
    const char *name;
    size_t bytes;
    const char *first_value; // NULL for zeros
    bool is_managed;
} Variable;

// A variable that starts with another's address.
typedef struct {
    size_t variable, offset, target;
    int64_t addend;
} Relocation;

typedef struct {
    const char *cubin; // NULL for the injected library's own kernels
    size_t bytes;
    LIST(Entry) entries;
    LIST(Variable) variables;
    LIST(Relocation) relocations;
    bool uses_heap;
} Code;

CUresult code_from_image(Code *code, const void *image); // images.c
CUresult code_from_cubin(Code *code, const char *cubin); // cubin.c
void code_from_own_ptx(Code *code, const char *ptx);     // own_kernels.c
Behaviour program_kernel;                                // program_kernel.c

typedef struct {
    bool is_set[CU_FUNC_ATTRIBUTE_MAX];
    int values[CU_FUNC_ATTRIBUTE_MAX];
} Attributes;

struct CUfunc_st {
    const Entry *entry;
    CUmodule module;
    CUkernel kernel; // if the module is a library's
    Attributes attributes;
};

struct CUkern_st {
    const Entry *entry;
    CUlibrary library;
    Attributes attributes;
};

struct CUmod_st {
    uint32_t id;
    Code code;
    CUlibrary library;
    LIST(CUfunction) functions;  // by entry
    LIST(CUdeviceptr) addresses; // by variable
};

struct CUlib_st {
    const void *unread_image; // the program has promised to preserve it
    CUresult error;
    Code code;
    LIST(CUkernel) kernels; // by entry
    CUmodule module;        // once the context has needed it
};

// modules.c
CUresult module_create(CUmodule *created, const Code *code, CUlibrary library);
void module_destroy(CUmodule module);
CUresult module_variable(CUmodule module, const char *name, CUdeviceptr *address, size_t *bytes);

// libraries.c: turns a CUkernel into its function, and lets a function pass.
CUresult function_of(CUfunction *handle);

// functions.c
const char *kernel_name(CUfunction handle);
int function_attribute(CUfunction function, CUfunction_attribute attribute);
int resident_blocks(CUfunction function, int threads, size_t dynamic_shared);

// launches.c
struct Launch {
    CUfunction function;
    CUlaunchConfig config; // without attributes
    bool is_cooperative;
    bool is_replay; // by a callback; but a graph that one launches is part of the program's own
    _Alignas(16) char arguments[ARGUMENT_BYTES];
};
// Checks the launch, whose function, config and is_cooperative are set, and copies its arguments.
CUresult launch_prepare(Launch *launch, void **parameters, void **extra);
void launch_run(const Launch *launch, CUstream stream, uint64_t graph_node);
uint64_t launch_argument(const Launch *launch, uint32_t index);
// The count of blocks that a kernel from `coarsen` was given; -1 for any other.
int64_t coarse_count(const Launch *launch);
// Memory for a kernel, through the cache. If it is not there, the kernel faults and gets NULL.
void *kernel_access(CUdeviceptr address, size_t bytes);
