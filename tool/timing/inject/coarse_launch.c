#include "tool/timing/inject/coarse_launch.h"

bool coarse_layout(CoarseLayout *layout, CoarseRule rule, CUfunction coarse, CUfunction original) {
    *layout = (CoarseLayout){
        rule, .sms = (uint32_t)device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)};
    size_t offset, size, own_offset, own_size;
    for (;; layout->parameters++) {
        if (cuda.cuFuncGetParamInfo(coarse, layout->parameters, &offset, &size))
            return false;
        if (cuda.cuFuncGetParamInfo(original, layout->parameters, &own_offset, &own_size))
            break;
        if (offset != own_offset || size != own_size)
            return false;
        layout->bytes = offset + size;
    }
    layout->count_offset = offset;
    return size == sizeof(uint32_t) &&
           cuda.cuFuncGetParamInfo(coarse, layout->parameters + 1, &offset, &size);
}

void make_extra(void *extra[5], void *buffer, size_t *bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's keys are such
    void *const entries[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, buffer, CU_LAUNCH_PARAM_BUFFER_SIZE,
                             bytes, NULL};
    memcpy(extra, entries, sizeof entries);
}

static bool has_all_parameters(const CoarseLayout *layout, const KernelLaunch *launch) {
    if (!launch->extra)
        return launch->parameters || !layout->parameters;
    PackedParameters packed = packed_in(launch->extra);
    return !launch->parameters && packed.buffer && packed.bytes >= layout->bytes;
}

const char *why_not_coarse(const CoarseLayout *layout, const KernelLaunch *launch) {
    CUlaunchAttributeValue value = launch_attribute(launch, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
    if (launch_is_cooperative(launch))
        return "it is cooperative";
    if (value.clusterDim.x > 1 || value.clusterDim.y > 1 || value.clusterDim.z > 1)
        return HAS_CLUSTERS;
    value = launch_attribute(launch, CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE);
    if (value.deviceUpdatableKernelNode.deviceUpdatable)
        return "a kernel may change its node";
    // The driver must refuse what it would have refused.
    if (!is_valid_grid(&launch->config) || !has_all_parameters(layout, launch))
        return "its grid or parameters are not valid";
    return NULL;
}

CoarseLaunch *coarse_launch(const CoarseLayout *layout, CUfunction kernel,
                            const KernelLaunch *launch) {
    size_t bytes = layout->count_offset + sizeof(uint32_t);
    const char *buffer = packed_in(launch->extra).buffer;
    CoarseLaunch *coarse = reallocate(
        NULL, sizeof *coarse + (buffer ? bytes : (layout->parameters + 1) * sizeof(void *)));
    coarse->to = redirection_to(kernel, launch);
    coarse->count = coarse->to.grid[layout->rule.axis];
    shrink_grid(layout->rule, coarse->to.grid);
    coarse->bytes = bytes;
    if (buffer) {
        memcpy(coarse->room, buffer, layout->bytes);
        memcpy((char *)coarse->room + layout->count_offset, &coarse->count, sizeof coarse->count);
        make_extra(coarse->extra, coarse->room, &coarse->bytes);
        coarse->to.extra = coarse->extra;
    } else {
        for (size_t i = 0; i < layout->parameters; i++)
            coarse->room[i] = launch->parameters[i];
        coarse->room[layout->parameters] = &coarse->count;
        coarse->to.parameters = coarse->room;
    }
    return coarse;
}
