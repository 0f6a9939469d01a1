// A launch as the program asked for it, whichever of the driver's functions it called.
#pragma once

#include "tool/timing/inject/driver_api.h"

typedef struct {
    CUfunction handle; // may be a CUkernel
    const char *name;  // NULL if CUPTI does not say
    CUlaunchConfig config;
    void **parameters, **extra;
    bool is_cooperative; // by its function; an attribute can say so too
    LaunchOrigin origin;
    uint32_t call;        // CUPTI's number for it
    const char *obstacle; // why it cannot be replayed, or NULL
    CUgraphNode node;     // that it is set on, and whose attributes it has; or NULL
    bool replaces_node;   // and not only its twin in an instance of the graph
    Service service;
} KernelLaunch;

#define CONFIG_OF(arguments)                                                                       \
    (CUlaunchConfig) {                                                                             \
        .gridDimX = (arguments)->gridDimX, .gridDimY = (arguments)->gridDimY,                      \
        .gridDimZ = (arguments)->gridDimZ, .blockDimX = (arguments)->blockDimX,                    \
        .blockDimY = (arguments)->blockDimY, .blockDimZ = (arguments)->blockDimZ,                  \
        .sharedMemBytes = (arguments)->sharedMemBytes                                              \
    }

#define LAUNCH_OF_NODE(node, its_origin)                                                           \
    (KernelLaunch) {                                                                               \
        .handle = (node)->func ? (node)->func : (CUfunction)(node)->kern,                          \
        .config = CONFIG_OF(node), .parameters = (node)->kernelParams, .extra = (node)->extra,     \
        .origin = (its_origin)                                                                     \
    }

// What may be changed in a launch.
typedef struct {
    CUfunction handle;
    uint32_t grid[2];
    void **parameters, **extra;
} Redirection;

static inline Redirection redirection_to(CUfunction handle, const KernelLaunch *launch) {
    return (Redirection){handle,
                         {launch->config.gridDimX, launch->config.gridDimY},
                         launch->parameters,
                         launch->extra};
}

void redirect_node_parameters(CUDA_KERNEL_NODE_PARAMS *node, const Redirection *to);

// With no image.
LaunchShape shape_to_tell(const KernelLaunch *launch);

static inline uint64_t block_threads(const CUlaunchConfig *config) {
    return (uint64_t)config->blockDimX * config->blockDimY * config->blockDimZ;
}

// Zeros if it has none such.
CUlaunchAttributeValue launch_attribute(const KernelLaunch *launch, CUlaunchAttributeID id);

// By its function or by an attribute.
bool launch_is_cooperative(const KernelLaunch *launch);

// Parameters that lie in one buffer, as `extra` gives them.
typedef struct {
    char *buffer; // NULL if it gives none, or anything else besides
    size_t bytes;
} PackedParameters;

PackedParameters packed_in(void **extra);

// A launch gives its arguments one by one, or packed in a buffer. NULL if it lacks this one.
const char *launch_argument_bytes(const KernelLaunch *launch, size_t index, size_t offset,
                                  size_t size);

// NULL if the driver does not know the handle.
const char *kernel_name(CUfunction handle);

// A stream begins or ends being captured into a graph.
void count_captures(int change);

// Whether any stream is being captured.
bool is_capturing(void);

bool is_captured(CUstream stream);

// The driver cannot be asked for what cuFuncSetCacheConfig was given, so that is kept here.
void remember_cache_preference(const void *handle, CUfunc_cache preference);
CUfunc_cache cache_preference(const void *handle);
