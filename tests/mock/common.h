// What the simulated driver, its CUPTI and the test program share, beside CUDA's own interface.
#pragma once

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define STOP(...) (fprintf(stderr, "mock: " __VA_ARGS__), fputc('\n', stderr), abort())

// Memory is seldom freed here: the processes are short, and a stale handle must stay harmless.
static inline void *or_stop(void *block) {
    if (!block)
        STOP("out of memory");
    return block;
}

static inline void *copy_of(const void *data, size_t bytes) {
    return memcpy(or_stop(calloc(bytes + 1, 1)), data, bytes);
}

static inline bool is(const char *text, const char *other) {
    return strcmp(text, other) == 0;
}

static inline void *as_pointer(CUdeviceptr address) {
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): unified addressing
}

// With a NUL after it. NULL if it cannot be read.
static inline char *read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    long size = fseek(file, 0, SEEK_END) ? -1 : ftell(file);
    char *bytes = size < 0 || fseek(file, 0, SEEK_SET) ? NULL : calloc((size_t)size + 4, 1);
    if (bytes && fread(bytes, 1, (size_t)size, file) != (size_t)size)
        STOP("cannot read %s", path);
    fclose(file);
    return bytes;
}

#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count;                                                                              \
    }

#define LIST_PUSH(list, ...)                                                                       \
    ((list)->items = or_stop(realloc((list)->items, ((list)->count + 1) * sizeof *(list)->items)), \
     (list)->items[(list)->count] = (__VA_ARGS__), (list)->count++)

#define LIST_EACH(item, list)                                                                      \
    for (__typeof__(*(list)->items) *item = (list)->items;                                         \
         (list)->count && item != (list)->items + (list)->count; item++)

// How the runtime hands over a program's fat binary. With -rdc, the version is 2.
typedef struct {
    uint32_t magic, version;
    const void *fat_binary;
    const void **prelinked; // ends with NULL
} Wrapper;

enum { WRAPPER_MAGIC = 0x466243b1, WORK_MAGIC = 0x6b726f77 };

typedef enum { MISHAP_NONE, MISHAP_FAULTS, MISHAP_HANGS, MISHAP_WRONG } Mishap;

// A kernel (a, b, n) adds 1 to n ints at a. If b points to one of these, it says what else the
// launch does; so a replay, which has the same arguments, does the same.
typedef struct {
    uint32_t magic;
    uint32_t is_noisy; // it also writes a float after the ints, which differs from run to run
    double microseconds;
    double cold_microseconds; // more, if none of the input is in the L2 cache
    uint64_t input_bytes;     // read from b on
    CUdeviceptr far_counter;  // FAR_BIAS below one more int that it adds 1 to; or 0
    struct {
        double in_replay, outside, cold; // factors of those times
        Mishap mishap_outside;
    } with_shared;         // if the kernel has static shared memory
    double with_option[2]; // factors of its time if ptxas had -O1, or --register-usage-level=10
    double with_hint[2];   // likewise if its stores are streaming, or those of the launch before it
} Work;

// So that no word in memory points into the far counter's allocation.
#define FAR_BIAS ((CUdeviceptr)1 << 40)

typedef struct {
    size_t allocations, modules, events;
    size_t managed_touched; // bytes, by all kernels so far
    size_t pinned_traffic;  // bytes, by kernels between the last two replayed runs
} Usage;

// The library has loaded a module, or a kernel of the program's is in the middle of a replayed run.
typedef enum { REPLAY_LOADS, REPLAY_RUNS } ReplayEvent;

// The test program's ways around the driver's interface. No profiler sees them.
EXPORTED void *mock_memory(CUdeviceptr address);
EXPORTED CUdeviceptr mock_malloc(size_t bytes);  // as a kernel would, from the device heap
EXPORTED double mock_kernel_microseconds(void);  // of all launches but replays
EXPORTED void mock_trace(void);                  // prints the code that each of those runs
EXPORTED void mock_force_jit(const void *cubin); // what the next image is compiled to
EXPORTED void mock_hush(void);                   // the cubin of the next module is not reported
EXPORTED CUdeviceptr mock_variable(CUmodule module, CUlibrary library, const char *name);
EXPORTED Usage mock_usage(void);
EXPORTED void mock_watch_replays(void (*watcher)(ReplayEvent));
EXPORTED void mock_load_elsewhere(const void *cubin, size_t bytes);
EXPORTED CUmodule mock_load_unseen(const void *image);
