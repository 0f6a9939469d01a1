#include "tool/timing/inject/swap/nodes.h"

#include "tool/timing/inject/handles.h"

#include <stdlib.h>

typedef struct {
    size_t bytes;
    void *extra[5];
} Extra;

// The program may keep the pointer for as long as the node lives, which we are not told.
static void **extra_to_show(CUgraphNode node, char *buffer, size_t bytes) {
    static HandleMap by_node = HANDLE_MAP_INIT;
    Extra *shown = handle_map_pointer(&by_node, node);
    if (!shown) {
        shown = allocate(sizeof *shown);
        handle_map_set(&by_node, (uintptr_t)node, (uintptr_t)shown);
    }
    shown->bytes = bytes;
    make_extra(shown->extra, buffer, &shown->bytes);
    return shown->extra;
}

// The pointers stay those to the node's own values, since programs write through them.
static void restore_grid(CUgraphNode node, const CoarseLayout *layout,
                         CUDA_KERNEL_NODE_PARAMS *kernel) {
    char *buffer = packed_in(kernel->extra).buffer;
    const void *count = kernel->kernelParams ? kernel->kernelParams[layout->parameters]
                        : buffer             ? buffer + layout->count_offset
                                             : NULL;
    if (!count)
        host_give_up("the driver does not give back the parameters of a coarsened graph node");
    memcpy(layout->rule.axis ? &kernel->gridDimY : &kernel->gridDimX, count, sizeof(uint32_t));
    if (buffer)
        kernel->extra = extra_to_show(node, buffer, layout->bytes);
}

Service restore_node(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *kernel) {
    Service service = {SERVER_OWN, {kernel->gridDimX, kernel->gridDimY, kernel->gridDimZ}};
    const NewKernel *found = restore_handles(kernel, &service.server);
    if (found && service.server == SERVER_COARSE)
        restore_grid(node, &found->layout, kernel);
    return service;
}

Server server_in_node(CUgraphNode node, const KernelBinding *binding) {
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    Server server;
    return !cuda.cuGraphKernelNodeGetParams(node, &kernel) &&
                   restore_handles(&kernel, &server) == binding->kernel
               ? server
               : NO_SERVER;
}

static void *copy_buffer(KernelLaunch *launch, PackedParameters packed) {
    Extra *copy = allocate(sizeof *copy + packed.bytes);
    copy->bytes = packed.bytes;
    make_extra(copy->extra, memcpy(copy + 1, packed.buffer, packed.bytes), &copy->bytes);
    launch->extra = copy->extra;
    return copy;
}

void *copy_values(KernelLaunch *launch, KernelBinding *binding) {
    PackedParameters packed = packed_in(launch->extra);
    if (packed.buffer || !launch->parameters)
        return packed.buffer ? copy_buffer(launch, packed) : NULL;
    CUfunction function = function_of_server(binding, SERVER_OWN);
    size_t count = 0, bytes = 0;
    for (size_t offset, size; !cuda.cuFuncGetParamInfo(function, count, &offset, &size); count++)
        bytes = offset + size;
    if (!count)
        return NULL;
    void **pointers = allocate(count * sizeof *pointers + bytes);
    for (size_t i = 0, offset, size; i < count; i++) {
        cuda.cuFuncGetParamInfo(function, i, &offset, &size);
        pointers[i] = memcpy((char *)(pointers + count) + offset, launch->parameters[i], size);
    }
    return launch->parameters = pointers;
}

void prepare_node(CUgraphNode node, CUgraphNode model, CUlaunchAttribute *attribute) {
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    if (cuda.cuGraphKernelNodeGetParams(node, &kernel))
        return;
    Server held = restore_node(node, &kernel).server;
    KernelLaunch launch = LAUNCH_OF_NODE(&kernel, LAUNCH_RECORDED);
    launch.node = model;
    launch.config.attrs = attribute;
    launch.config.numAttrs = attribute != NULL;
    KernelBinding *binding = binding_of(launch.handle);
    ChosenServer choice =
        binding ? choose_server(binding, &launch, held) : (ChosenServer){.server = held};
    if (choice.server == held)
        return;
    CoarseLaunch *none;
    void *values = copy_values(&launch, binding);
    Redirection served = carry_out(binding, choice, &launch, &none);
    redirect_node_parameters(&kernel, &served);
    if (cuda.cuGraphKernelNodeSetParams(node, &kernel))
        host_give_up("a graph's node got an attribute that its new code does not allow, and the "
                     "driver did not take the original back");
    free(values);
}

void refuse_leaked_kernel(CUfunction handle) {
    const char *name = kernel_name(handle);
    Server server = SERVER_OWN;
    if (name && strchr(name, '$') &&
        restore_handles(&(CUDA_KERNEL_NODE_PARAMS){.func = handle}, &server) &&
        server == SERVER_COARSE)
        host_give_up("it has read a coarsened graph node back in a way that cannot be followed; "
                     "leave out `coarsen` for that kernel");
}
