// Runs kernels on the GPU, in a process of its own: a kernel that faults spoils its whole process,
// and one that hangs can only be ended with it. The process lives until that happens.
#pragma once

#include "ptx/coarse.h"

#include <pthread.h>
#include <sys/types.h>

enum { SHAPE_COUNT = 6 };

// The two messages. Both ends are one program.
typedef struct {
    char cubin[512], kernel[64]; // both empty to ask for the GPU's number alone
    uint32_t largest_block;      // the threads of the last launch; 0 for as many as can be
    uint32_t factor, axis;       // of a coarsened kernel; else 0
} LaunchOrder;

typedef struct {
    char error[96]; // empty if all went well
    uint32_t sm, largest_block;
    struct {
        uint32_t threads; // 0 if the kernel does not take that many
        uint64_t output;  // a hash
    } launches[SHAPE_COUNT];
} LaunchRecord;

// Initialise with {.lock = PTHREAD_MUTEX_INITIALIZER}. Hold the lock for all kernels of a cubin.
typedef struct {
    pthread_mutex_t lock;
    pid_t process; // 0 if there is none
    int socket;
} GpuRunner;

#define SERVE_OPTION "--serve"

LaunchRecord runner_run(GpuRunner *runner, const char *cubin, const char *kernel,
                        uint32_t largest_block, Coarsening coarse);
void runner_stop(GpuRunner *runner);

// The other end: answers on standard input until that closes or a kernel fails.
int serve_launches(void);
