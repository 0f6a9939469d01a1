// A simulated GPU, as libcuda.so.1: one sm_90, on a clock of its own. It follows cuda.h and
// NVIDIA's manuals, and gives the errors that they name. Work takes effect as it is queued, but its
// end, its time and its faults show only once the host has waited. These variables change it:
//
//   MOCK_NO_GPU            there is no device
//   MOCK_MEMORY_MB         the size of its memory (1024)
//   MOCK_PINNED_MB         and of pinned memory (1024)
//   MOCK_PAGEABLE=1        it says that kernels can use the host's ordinary memory
//   MOCK_IGNORES_WRITES=1  a callback's changes to the arguments have no effect
//   MOCK_IGNORES=NAME      nor do those to the arguments of that name
//   MOCK_REUSES_HANDLES=1  a new object gets the handle of the last one destroyed
//   MOCK_OTHER_PROFILER    CUPTI is taken
//   MOCK_LOG=1             prints the calls that fail; 2 prints all
#pragma once

#include "tests/mock/profiler.h"

#include <cupti.h>

// Begins the body of a driver function, whose arguments are in `p`. entries.py writes the rest. A
// body runs under the driver's one lock; that of a CONTEXT_API, only in a sound, current context.
#define API(name)                                                                                  \
    CUresult do_##name(name##_params *p);                                                          \
    CUresult do_##name(__attribute__((unused)) name##_params *p)
#define CONTEXT_API API
typedef int cuCtxSynchronize_params;

#define NEED(condition, error)                                                                     \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return CUDA_ERROR_##error;                                                             \
    } while (0)

#define TRY(call)                                                                                  \
    do {                                                                                           \
        CUresult tried = (call);                                                                   \
        if (tried)                                                                                 \
            return tried;                                                                          \
    } while (0)

enum { L2_BYTES = 4 << 20, LINE_BYTES = 16 << 10 };
enum { SMS = 132, MOST_SHARED = 227 << 10, SYSTEM_SHARED = 1024 };

// calls.c
long setting(const char *variable, long otherwise);
bool ignores_change(const char *argument);
bool call_begin(Call *call, bool needs_context);
CUresult call_end(Call *call);
void driver_lock(void);
void driver_unlock(void);
bool is_in_callback(void);
void report_resource(uint32_t id, uint32_t module, const void *cubin, size_t bytes);
void report_replay(ReplayEvent event);
void report_execution(Execution *execution);

// handles.c
typedef enum { MODULE, FUNCTION, LIBRARY, KERNEL, STREAM, EVENT, GRAPH, NODE, EXEC, KINDS } Kind;
void *handle_new(Kind kind, size_t bytes);
bool handle_is(Kind kind, const void *handle);
void handle_destroy(const void *handle);
void handles_destroy_all(Kind kind);

size_t handles_alive(Kind kind);

// context.c
CUcontext primary_context(void);
CUcontext current_context(void);
CUresult context_state(void);
void context_fail(Mishap mishap); // shows at the next wait
CUresult context_wait(void);
uint64_t clock_advance(double microseconds); // returns the time before

// memory.c
typedef enum { DEVICE, PINNED, MANAGED, VARIABLE, MANAGED_VARIABLE, HEAP, REGISTERED } MemoryKind;
CUresult memory_allocate(CUdeviceptr *address, size_t bytes, MemoryKind kind);
void memory_free(CUdeviceptr address);
void memory_reset(void);
CUresult heap_create(void);
void heap_free_extent(CUdeviceptr extent[2]);
bool memory_is_known(CUdeviceptr address);
// Where the bytes are kept; NULL unless all of them lie in one allocation.
void *memory_at(CUdeviceptr address, size_t bytes);

void memory_touched(CUdeviceptr address, size_t bytes); // by a kernel
void memory_count_anew(void);

// cache.c: returns the share of the bytes that were not in the L2 cache.
double cache_touch(CUdeviceptr address, size_t bytes);

// transfers.c
typedef struct {
    CUdeviceptr to;
    uint32_t value, element_bytes;
    size_t count;
} Fill;
CUresult fill_run(const Fill *fill);

// streams.c
struct CUstream_st {
    uint32_t id;
    bool is_blocking;
    CUgraph graph; // that it is being captured into
    CUgraphNode last;
    CUstreamCaptureMode mode;
    const void *capturing_thread;
    bool is_invalidated;
};
// Checks that work may go into a stream, and turns the default streams' handles into streams.
CUresult stream_for_work(CUstream *stream);
CUresult refuse_in_any_capture(void);
CUresult refuse_if_unsafe_in_capture(void); // as the capture modes say
