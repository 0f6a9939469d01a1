// Launches, and the memory that they count in.
#include "tests/mock/program/program.h"

#include <pthread.h>
#include <sys/mman.h>

enum { SPARE_INTS = 5 };

typedef struct {
    const char *name;
    CUdeviceptr address;
    size_t ints;
} Counter;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST(Counter) counters;
static _Thread_local CUdeviceptr far_counter;
static _Thread_local CUstream stream;

static size_t result_ints(void) {
    return (size_t)amount("ints");
}

static CUdeviceptr register_new(size_t bytes, int sharing) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    CUdeviceptr address;
    CHECK(cuMemHostRegister(memory, bytes, CU_MEMHOSTREGISTER_DEVICEMAP));
    CHECK(cuMemHostGetDevicePointer(&address, memory, 0));
    return address;
}

// As frameworks do, it relaxes the rules of capture while it allocates.
CUdeviceptr allocate(const char *kind, size_t bytes) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUdeviceptr address = 0;
    CHECK(cuThreadExchangeStreamCaptureMode(&mode));
    if (is(kind, "device") || is(kind, "exported"))
        CHECK(cuMemAlloc(&address, bytes));
    else if (is(kind, "managed"))
        CHECK(cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL));
    else if (is(kind, "pinned"))
        CHECK(cuMemHostAlloc((void **)&address, bytes, CU_MEMHOSTALLOC_DEVICEMAP));
    else if (is(kind, "heap"))
        address = mock_malloc(bytes);
    else if (is(kind, "registered") || is(kind, "shared"))
        address = register_new(bytes, is(kind, "shared") ? MAP_SHARED : MAP_PRIVATE);
    if (is(kind, "exported"))
        CHECK(cuIpcGetMemHandle(&(CUipcMemHandle){0}, address));
    CHECK(cuThreadExchangeStreamCaptureMode(&mode));
    return address;
}

// Memory is filled behind the driver's back, as a copy would be illegal during capture.
static CUdeviceptr counter_for(const char *name, const char *kind, size_t ints) {
    CUdeviceptr address = 0;
    pthread_mutex_lock(&lock);
    LIST_EACH (counter, &counters)
        if (is(counter->name, name))
            address = counter->address;
    if (!address) {
        address = allocate(kind, (ints + SPARE_INTS) * sizeof(uint32_t));
        if (address)
            memset(mock_memory(address), 0, (ints + SPARE_INTS) * sizeof(uint32_t));
        else
            address = find_variable(kind);
        LIST_PUSH(&counters, (Counter){name, address, ints});
    }
    pthread_mutex_unlock(&lock);
    return address;
}

CUdeviceptr word_after_counter(const char *kernel) {
    return kernel ? counter_for(kernel, option("in"), result_ints()) +
                        (result_ints() + 2) * sizeof(uint32_t)
                  : far_counter + FAR_BIAS + sizeof(uint64_t);
}

static void print_usage(void) {
    Usage usage = mock_usage();
    printf("%zu allocations, %zu modules, %zu events\n", usage.allocations, usage.modules,
           usage.events);
    printf("managed memory touched: %zu MB\n", usage.managed_touched >> 20);
    printf("pinned memory read for a run: %zu KB\n", usage.pinned_traffic >> 10);
}

static void fill(const char *kind, size_t bytes) {
    memset(mock_memory(allocate(kind, bytes)), 0x5a, bytes);
}

static void print_results(void) {
    CHECK(cuCtxSynchronize());
    LIST_EACH (counter, &counters) {
        const uint32_t *values = mock_memory(counter->address);
        bool are_alike = memcmp(values, values + 1, (counter->ints - 1) * sizeof *values) == 0;
        printf("%s counted %u%s\n", counter->name, values[0], are_alike ? "" : ", unevenly");
    }
}

void forget_memory(void) {
    counters.count = far_counter = 0;
    stream = NULL;
}

bool act_on_memory(Word word) {
    if (is(word.name, "results"))
        print_results();
    else if (is(word.name, "far"))
        far_counter = counter_for(word.value, word.value, 1) - FAR_BIAS;
    else if (is(word.name, "usage"))
        print_usage();
    else if (is(word.name, "surface"))
        CHECK(cuSurfObjectCreate(&(CUsurfObject){0}, &(CUDA_RESOURCE_DESC){0}));
    else if (is(word.name, "fill"))
        fill(word.value, (size_t)word.number << 20);
    else if (is(word.name, "hog"))
        allocate("device", (size_t)word.number << 20);
    else
        return false;
    return true;
}

CUstream own_stream(void) {
    if (!stream)
        CHECK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    return stream;
}

CUstream chosen_stream(void) {
    if (is_capturing() || is(option("stream"), "own"))
        return own_stream();
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return is(option("stream"), "per-thread") ? CU_STREAM_PER_THREAD : NULL;
}

static Work chosen_work(void) {
    const char *mishap = option("mishap");
    return (Work){WORK_MAGIC,
                  amount("noisy") != 0,
                  amount("us"),
                  amount("cold"),
                  (uint64_t)amount("input") << 10,
                  far_counter,
                  {amount("shared"), amount(amount("outside") > 0 ? "outside" : "shared"),
                   amount("cold-shared"),
                   is(mishap, "faults")  ? MISHAP_FAULTS
                   : is(mishap, "hangs") ? MISHAP_HANGS
                   : is(mishap, "wrong") ? MISHAP_WRONG
                                         : MISHAP_NONE},
                  {amount("O1"), amount("level10")},
                  {amount("hinted"), amount("after-hinted")}};
}

static size_t set_bytes(void) {
    return amount("input") > 0 ? (size_t)amount("input") << 10 : sizeof(Work);
}

// A kernel with other parameters than (a, b, n) gets those too, and zeros for the rest.
void describe_launch(Request *request, const char *kernel, unsigned block) {
    size_t sets = (size_t)amount("sets");
    Work work = chosen_work();
    *request = (Request){.node = {find_kernel(kernel), (unsigned)amount("grid"),
                                  (unsigned)amount("rows"), 1, block, 1, 1,
                                  (unsigned)amount("dynamic"), .kernelParams = request->pointers}};
    const CUdeviceptr values[] = {counter_for(kernel, option("in"), result_ints()),
                                  allocate("device", sets * set_bytes()), result_ints()};
    for (size_t i = 0; i < sets; i++)
        memcpy(mock_memory(values[1] + i * set_bytes()), &work, sizeof work);
    memcpy(request->values, values, sizeof values);
    for (size_t i = 0; i < COUNT_OF(request->pointers); i++)
        request->pointers[i] = request->values + 8 * i;
}

static void queue(Request *request) {
    const CUDA_KERNEL_NODE_PARAMS *node = &request->node;
    const char *call = option("call");
    unsigned grid = node->gridDimX, block = node->blockDimX, shared = node->sharedMemBytes;
    CUlaunchConfig config = {
        grid, node->gridDimY, 1, block, 1, 1, shared, .hStream = chosen_stream()};
    size_t packed_bytes = 20;
    void *extra[] = {as_pointer(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT), request->values,
                     as_pointer(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT), &packed_bytes, NULL};
    if (is(call, "plain") || is(call, "packed"))
        CHECK(cuLaunchKernel(node->func, grid, node->gridDimY, 1, block, 1, 1, shared,
                             config.hStream, is(call, "plain") ? request->pointers : NULL,
                             is(call, "plain") ? NULL : extra));
    else if (is(call, "ex"))
        CHECK(cuLaunchKernelEx(&config, node->func, request->pointers, NULL));
    else if (is(call, "cooperative"))
        CHECK(cuLaunchCooperativeKernel(node->func, grid, 1, 1, block, 1, 1, shared, config.hStream,
                                        request->pointers));
    else
        STOP("call=%s means nothing", call);
}

void launch(const char *kernel, unsigned block) {
    Request request;
    CUdeviceptr first_set;
    describe_launch(&request, kernel, block);
    memcpy(&first_set, request.pointers[1], sizeof first_set);
    for (size_t i = 0, times = (size_t)amount("times"); i < times; i++) {
        CUdeviceptr set = first_set + i % (size_t)amount("sets") * set_bytes();
        memcpy(request.pointers[1], &set, sizeof set);
        if (!add_kernel_node(&request))
            queue(&request);
    }
}
