// Launches: what the driver checks, and how one runs.
#include "tests/mock/driver/graphs.h"

static bool is_traced;
static double kernel_microseconds;

void mock_trace(void) {
    is_traced = true;
}

double mock_kernel_microseconds(void) {
    return kernel_microseconds;
}

static CUresult check_shape(const Launch *launch) {
    const CUlaunchConfig *config = &launch->config;
    CUfunction function = launch->function;
    const uint32_t *bound = function->entry->bound, *required = function->entry->required;
    const uint32_t block[] = {config->blockDimX, config->blockDimY, config->blockDimZ};
    uint64_t threads = (uint64_t)block[0] * block[1] * block[2];
    uint64_t blocks = (uint64_t)config->gridDimX * config->gridDimY * config->gridDimZ;
    NEED(blocks && config->gridDimX <= INT32_MAX && config->gridDimY <= UINT16_MAX &&
             config->gridDimZ <= UINT16_MAX,
         INVALID_VALUE);
    NEED(threads && threads <= 1024 && block[2] <= 64, INVALID_VALUE);
    NEED(!bound[0] || threads <= bound[0] * bound[1] * bound[2], INVALID_VALUE);
    NEED(!required[0] || memcmp(block, required, sizeof block) == 0, INVALID_VALUE);
    NEED((int)threads <= function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
         LAUNCH_OUT_OF_RESOURCES);
    int resident = resident_blocks(function, (int)threads, config->sharedMemBytes);
    NEED(resident, INVALID_VALUE);
    NEED(!launch->is_cooperative || blocks <= (uint64_t)resident * SMS,
         COOPERATIVE_LAUNCH_TOO_LARGE);
    return CUDA_SUCCESS;
}

static const void *extra_value(void **extra, uintptr_t key) {
    for (; extra && *extra; extra += 2)
        if ((uintptr_t)*extra == key)
            return extra[1];
    return NULL;
}

CUresult launch_prepare(Launch *launch, void **parameters, void **extra) {
    TRY(function_of(&launch->function));
    TRY(check_shape(launch));
    const Entry *entry = launch->function->entry;
    const char *packed = extra_value(extra, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT);
    const size_t *packed_bytes = extra_value(extra, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
    char arguments[ARGUMENT_BYTES] = {0}; // The parameters may point into the launch itself.
    NEED(!parameters || !extra, INVALID_VALUE);
    for (uint32_t i = 0; i < entry->parameter_count; i++) {
        size_t offset = entry->parameters[i].offset, size = entry->parameters[i].size;
        NEED(parameters || (packed && packed_bytes && offset + size <= *packed_bytes),
             INVALID_VALUE);
        memcpy(arguments + offset, parameters ? parameters[i] : packed + offset, size);
    }
    memcpy(launch->arguments, arguments, sizeof arguments);
    return CUDA_SUCCESS;
}

uint64_t launch_argument(const Launch *launch, uint32_t index) {
    uint64_t value = 0;
    const Entry *entry = launch->function->entry;
    memcpy(&value, launch->arguments + entry->parameters[index].offset,
           entry->parameters[index].size);
    return value;
}

int64_t coarse_count(const Launch *launch) {
    const Entry *entry = launch->function->entry;
    return strstr(entry->name, "$coarse")
               ? (int64_t)launch_argument(launch, entry->parameter_count - 1)
               : -1;
}

void *kernel_access(CUdeviceptr address, size_t bytes) {
    void *contents = memory_at(address, bytes);
    if (contents) {
        cache_touch(address, bytes);
        memory_touched(address, bytes);
    } else {
        context_fail(MISHAP_FAULTS);
    }
    return contents;
}

void launch_run(const Launch *launch, CUstream stream, uint64_t graph_node) {
    const double microseconds_between_kernels = 0.1;
    const Entry *entry = launch->function->entry;
    if (!handle_is(FUNCTION, launch->function)) { // a graph's kernel, whose module is gone
        context_fail(MISHAP_FAULTS);
        return;
    }
    double microseconds = entry->behaviour(launch);
    Execution execution = {
        entry->name,  launch->config,       entry->registers,        entry->shared,
        entry->stack, .stream = stream->id, .graph_node = graph_node};
    execution.start = clock_advance(microseconds);
    execution.end = clock_advance(microseconds_between_kernels);
    report_execution(&execution);
    if (launch->is_replay)
        return;
    kernel_microseconds += microseconds;
    if (!is_traced)
        return;
    printf("ran %s: %u", entry->name, launch->config.gridDimX);
    if (launch->config.gridDimY > 1)
        printf("x%u", launch->config.gridDimY);
    if (coarse_count(launch) >= 0)
        printf("/%ld", (long)coarse_count(launch));
    printf(" x %u, %d registers, %d shared\n", launch->config.blockDimX, entry->registers,
           entry->shared);
}

static CUresult queue_launch(Launch launch, void **parameters, void **extra) {
    CUstream stream = launch.config.hStream;
    TRY(stream_for_work(&stream));
    TRY(launch_prepare(&launch, parameters, extra));
    if (stream->graph)
        return capture_operation(stream, &(Operation){CU_GRAPH_NODE_TYPE_KERNEL, .launch = launch});
    launch.is_replay = is_in_callback();
    launch_run(&launch, stream, 0);
    return CUDA_SUCCESS;
}

#define CONFIG_OF(p)                                                                               \
    (CUlaunchConfig) {                                                                             \
        p->gridDimX, p->gridDimY, p->gridDimZ, p->blockDimX, p->blockDimY, p->blockDimZ,           \
            p->sharedMemBytes, p->hStream, NULL, 0                                                 \
    }

CONTEXT_API(cuLaunchKernel) {
    return queue_launch((Launch){p->f, .config = CONFIG_OF(p)}, p->kernelParams, p->extra);
}

CONTEXT_API(cuLaunchCooperativeKernel) {
    return queue_launch((Launch){p->f, CONFIG_OF(p), .is_cooperative = true}, p->kernelParams,
                        NULL);
}

CONTEXT_API(cuLaunchKernelEx) {
    NEED(p->config, INVALID_VALUE);
    Launch launch = {p->f, .config = CONFIG_OF(p->config)};
    for (unsigned i = 0; i < p->config->numAttrs; i++)
        if (p->config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            launch.is_cooperative = p->config->attrs[i].value.cooperative;
    return queue_launch(launch, p->kernelParams, p->extra);
}
