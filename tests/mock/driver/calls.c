// What happens around each call: the start of the driver, its lock, and the profiler's callbacks.
#include "tests/mock/driver/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static const Profiler *profiler;
static atomic_int state = CUDA_ERROR_NOT_INITIALIZED;
static atomic_uint calls;
static _Thread_local uint32_t correlation;
static _Thread_local int callback_depth;

#define ERROR(name, text)                                                                          \
    { CUDA_ERROR_##name, "CUDA_ERROR_" #name, text }
static const struct {
    CUresult result;
    const char *name, *text;
} errors[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    ERROR(INVALID_VALUE, "invalid argument"),
    ERROR(OUT_OF_MEMORY, "out of memory"),
    ERROR(NOT_INITIALIZED, "initialization error"),
    ERROR(DEINITIALIZED, "driver shutting down"),
    ERROR(NO_DEVICE, "no CUDA-capable device is detected"),
    ERROR(INVALID_DEVICE, "invalid device ordinal"),
    ERROR(INVALID_IMAGE, "device kernel image is invalid"),
    ERROR(INVALID_CONTEXT, "invalid device context"),
    ERROR(NO_BINARY_FOR_GPU, "no kernel image is available for execution on the device"),
    ERROR(INVALID_PTX, "a PTX JIT compilation failed"),
    ERROR(FILE_NOT_FOUND, "file not found"),
    ERROR(INVALID_HANDLE, "invalid resource handle"),
    ERROR(ILLEGAL_STATE, "the operation cannot be performed in the present state"),
    ERROR(NOT_FOUND, "named symbol not found"),
    ERROR(NOT_READY, "device not ready"),
    ERROR(ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
    ERROR(LAUNCH_OUT_OF_RESOURCES, "too many resources requested for launch"),
    ERROR(CONTEXT_IS_DESTROYED, "context is destroyed"),
    ERROR(COOPERATIVE_LAUNCH_TOO_LARGE, "too many blocks in cooperative launch"),
    ERROR(NOT_PERMITTED, "operation not permitted"),
    ERROR(NOT_SUPPORTED, "operation not supported"),
    ERROR(STREAM_CAPTURE_UNSUPPORTED, "operation not permitted when stream is capturing"),
    ERROR(STREAM_CAPTURE_INVALIDATED, "operation failed due to a previous error during capture"),
    ERROR(STREAM_CAPTURE_IMPLICIT, "operation would make the legacy stream depend on a capture"),
    ERROR(STREAM_CAPTURE_WRONG_THREAD, "attempt to terminate a capture from another thread"),
    ERROR(CAPTURED_EVENT, "operation not permitted on an event recorded in a capturing stream"),
    ERROR(GRAPH_EXEC_UPDATE_FAILURE, "the graph update was not performed"),
};

static CUresult describe(CUresult result, const char **text, bool by_name) {
    *text = NULL;
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].result == result)
            *text = by_name ? errors[i].name : errors[i].text;
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

API(cuGetErrorString) {
    return describe(p->error, p->pStr, false);
}

API(cuGetErrorName) {
    return describe(p->error, p->pStr, true);
}

API(cuDriverGetVersion) {
    *p->driverVersion = CUDA_VERSION;
    return CUDA_SUCCESS;
}

static void shut_down(void) {
    state = CUDA_ERROR_DEINITIALIZED;
}

API(cuInit) {
    NEED(!getenv("MOCK_NO_GPU"), NO_DEVICE);
    if (state != CUDA_ERROR_NOT_INITIALIZED)
        return (CUresult)state;
    atexit(shut_down);
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    if (path && !initialize)
        STOP("%s", dlerror());
    if (initialize)
        initialize();
    state = CUDA_SUCCESS;
    return CUDA_SUCCESS;
}

long setting(const char *variable, long otherwise) {
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : otherwise;
}

bool ignores_change(const char *argument) {
    const char *named = getenv("MOCK_IGNORES");
    return setting("MOCK_IGNORES_WRITES", 0) || (named && is(named, argument));
}

void mock_attach(const Profiler *attached) {
    profiler = attached;
}

void driver_lock(void) {
    pthread_mutex_lock(&lock);
}

void driver_unlock(void) {
    pthread_mutex_unlock(&lock);
}

bool is_in_callback(void) {
    return callback_depth > 0;
}

static void call_back(Call *call, bool is_exit) {
    call->context = current_context();
    callback_depth++;
    if (profiler)
        profiler->call(call, is_exit);
    callback_depth--;
}

bool call_begin(Call *call, bool needs_context) {
    call->correlation = ++calls;
    call_back(call, false);
    driver_lock();
    correlation = call->correlation;
    bool works_always = is(call->function, "cuInit") || is(call->function, "cuDriverGetVersion") ||
                        strstr(call->function, "cuGetError");
    call->result = works_always ? CUDA_SUCCESS : (CUresult)state;
    if (!call->result && needs_context)
        call->result = context_state();
    return !call->result;
}

// What a callback writes over the result is not returned.
CUresult call_end(Call *call) {
    CUresult result = call->result;
    driver_unlock();
    if (setting("MOCK_LOG", 0) > !result)
        fprintf(stderr, "mock: %*s%s -> %d\n", 2 * callback_depth, "", call->function, result);
    call_back(call, true);
    return result;
}

void report_resource(uint32_t id, uint32_t module, const void *cubin, size_t bytes) {
    uint32_t outer = correlation; // The callback may make calls of its own.
    if (profiler)
        profiler->resource(id, primary_context(), module, cubin, bytes);
    correlation = outer;
}

void mock_load_elsewhere(const void *cubin, size_t bytes) {
    static char other_context;
    if (profiler)
        profiler->resource(CUPTI_CBID_RESOURCE_MODULE_LOADED, (CUcontext)&other_context, 0, cubin,
                           bytes);
}

static void (*replay_watcher)(ReplayEvent);

void mock_watch_replays(void (*watcher)(ReplayEvent)) {
    replay_watcher = watcher;
}

void report_replay(ReplayEvent event) {
    if (replay_watcher && is_in_callback())
        replay_watcher(event);
}

void report_execution(Execution *execution) {
    execution->correlation = correlation;
    if (profiler)
        profiler->executed(execution);
}
