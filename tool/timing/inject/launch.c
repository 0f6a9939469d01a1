#include "tool/timing/inject/launch.h"

#include "tool/timing/inject/handles.h"

#include <stdatomic.h>

static atomic_int open_captures;
static HandleMap cache_preferences = HANDLE_MAP_INIT;

void redirect_node_parameters(CUDA_KERNEL_NODE_PARAMS *node, const Redirection *to) {
    node->kern = node->func ? NULL : (CUkernel)to->handle;
    node->func = node->func ? to->handle : NULL;
    node->gridDimX = to->grid[0];
    node->gridDimY = to->grid[1];
    node->kernelParams = to->parameters;
    node->extra = to->extra;
}

LaunchShape shape_to_tell(const KernelLaunch *launch) {
    const CUlaunchConfig *config = &launch->config;
    return (LaunchShape){{config->gridDimX, config->gridDimY, config->gridDimZ},
                         {config->blockDimX, config->blockDimY, config->blockDimZ},
                         config->sharedMemBytes,
                         .call = launch->call,
                         .origin = launch->origin,
                         .service = launch->service};
}

CUlaunchAttributeValue launch_attribute(const KernelLaunch *launch, CUlaunchAttributeID id) {
    for (unsigned i = launch->config.numAttrs; i--;)
        if (launch->config.attrs[i].id == id)
            return launch->config.attrs[i].value;
    CUlaunchAttributeValue value = {0};
    if (launch->node)
        cuda.cuGraphKernelNodeGetAttribute(launch->node, id, &value);
    return value;
}

bool launch_is_cooperative(const KernelLaunch *launch) {
    return launch->is_cooperative ||
           launch_attribute(launch, CU_LAUNCH_ATTRIBUTE_COOPERATIVE).cooperative;
}

PackedParameters packed_in(void **extra) {
    PackedParameters packed = {0};
    for (; extra && *extra; extra += 2)
        if ((uintptr_t)*extra == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            packed.buffer = extra[1];
        else if ((uintptr_t)*extra == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT && extra[1])
            packed.bytes = *(const size_t *)extra[1];
        else
            return (PackedParameters){0};
    return packed;
}

const char *launch_argument_bytes(const KernelLaunch *launch, size_t index, size_t offset,
                                  size_t size) {
    if (launch->parameters)
        return launch->parameters[index];
    PackedParameters packed = packed_in(launch->extra);
    return packed.buffer && offset + size <= packed.bytes ? (char *)packed.buffer + offset : NULL;
}

const char *kernel_name(CUfunction handle) {
    const char *name = NULL;
    if (cuda.cuFuncGetName(&name, handle) != CUDA_SUCCESS)
        cuda.cuKernelGetName(&name, (CUkernel)handle);
    return name;
}

void count_captures(int change) {
    atomic_fetch_add(&open_captures, change);
}

bool is_capturing(void) {
    return atomic_load(&open_captures) > 0;
}

bool is_captured(CUstream stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return stream && is_capturing() && cuda.cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void remember_cache_preference(const void *handle, CUfunc_cache preference) {
    handle_map_set(&cache_preferences, (uintptr_t)handle, preference);
}

CUfunc_cache cache_preference(const void *handle) {
    return (CUfunc_cache)handle_map_get(&cache_preferences, (uintptr_t)handle);
}
