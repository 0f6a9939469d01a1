#include "tool/timing/inject/replay/runner.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// A kernel that prints would print again in every run. Returns the real output, or -1.
static int silence_output(void) {
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (nowhere < 0)
        return -1;

    fflush(stdout);
    int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (output >= 0)
        dup2(nowhere, STDOUT_FILENO);

    close(nowhere);
    return output;
}

static void restore_output(int output) {
    if (output < 0)
        return;
    fflush(stdout);
    dup2(output, STDOUT_FILENO);
    close(output);
}

static CUresult launch_kernel(const KernelRunner *runner, const Substitute *kernel) {
    Redirection to =
        kernel->coarse ? kernel->coarse->to : redirection_to(kernel->function, runner->launch);
    CUlaunchConfig config = runner->config;
    config.gridDimX = to.grid[0];
    config.gridDimY = to.grid[1];
    return cuda.cuLaunchKernelEx(&config, to.handle, to.parameters, to.extra);
}

// With no kernel, the time is the timer's own.
static bool time_launch(KernelRunner *runner, const Substitute *kernel, double *microseconds) {
    uint64_t lead_cycles = 100000;
    Queue *queue = &runner->queue;
    Failure *failure = &queue->failure;
    float milliseconds = 0;
    bool ran = queue_helper(queue, queue->linger, 1, (void *[]){&lead_cycles}) &&
               succeeds(failure, "timing", cuda.cuEventRecord(queue->start, queue->stream)) &&
               (!kernel || succeeds(failure, "launching it", launch_kernel(runner, kernel))) &&
               succeeds(failure, "running", cuda.cuEventRecord(queue->end, queue->stream)) &&
               queue_finish(queue) &&
               succeeds(failure, "timing",
                        cuda.cuEventElapsedTime(&milliseconds, queue->start, queue->end));
    *microseconds = 1000.0 * milliseconds;
    return ran;
}

static bool run_once(KernelRunner *runner, const Substitute *kernel, bool is_cold,
                     double *microseconds) {
    Queue *queue = &runner->queue;
    int output = runner->plan.prints ? silence_output() : -1;
    bool ran = substitute_fill_variables(kernel, queue) &&
               (!is_cold || cache_empty(&runner->cache, queue)) &&
               time_launch(runner, kernel, microseconds) &&
               substitute_return_variables(kernel, &runner->snapshot);
    restore_output(output);
    return ran;
}

typedef struct {
    KernelRunner *runner;
    const Substitute *kernel;
} RepeatedRun;

static bool run_again(void *context) {
    const RepeatedRun *run = context;
    double microseconds;
    return run_once(run->runner, run->kernel, false, &microseconds);
}

// A run that fails may have written all the same, so it is undone like any other.
static bool start_run(KernelRunner *runner, const Substitute *kernel, RunRequest request,
                      double *microseconds) {
    Writers *writers = &runner->writers;
    if (!writers_before_run(writers, request.is_thorough))
        return false;
    if (run_once(runner, kernel, request.is_cold, microseconds))
        return true;
    writers_undo(writers);
    return false;
}

// Compares memory with the right result, then restores it. With no `result`, it is the right one.
static bool finish_thorough_run(KernelRunner *runner, const Substitute *kernel, bool measures,
                                RunResult *result) {
    Snapshot *snapshot = &runner->snapshot;
    if (!writers_look(&runner->writers, (Rerun){run_again, &(RepeatedRun){runner, kernel}}))
        return false;
    LIST_EACH (chunk, &snapshot->chunks)
        if (result && chunk->flags & FLAG_DIFFERS)
            result->differs = true;
    bool is_read = result ? !measures || snapshot_measure(snapshot, runner->plan.floats, result)
                          : snapshot_expect(snapshot);
    runner->is_displaced = snapshot->needs_cpu;
    return writers_undo_seen(&runner->writers) && is_read;
}

static bool finish_timed_run(KernelRunner *runner, RunResult *result) {
    bool is_undone = writers_undo(&runner->writers);
    LIST_EACH (chunk, &runner->snapshot.written)
        result->differs |= ((*chunk)->flags & FLAG_DIFFERS) != 0;
    runner->is_displaced = false;
    return is_undone;
}

// An untimed run brings back the managed memory that the kernel uses.
static bool warm_up(KernelRunner *runner) {
    double microseconds;
    return !runner->is_displaced ||
           (start_run(runner, &runner->own, (RunRequest){0}, &microseconds) &&
            finish_timed_run(runner, &(RunResult){0}));
}

static int compare_times(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static bool time_nothing(KernelRunner *runner, double *median) {
    enum { TIMINGS = 7 };
    double times[TIMINGS];
    for (size_t i = 0; i < TIMINGS; i++)
        if (!time_launch(runner, NULL, &times[i]))
            return false;
    qsort(times, TIMINGS, sizeof *times, compare_times);
    *median = times[TIMINGS / 2];
    return true;
}

bool runner_begin(KernelRunner *runner, MemoryRegions regions, StopFacts *facts) {
    const Substitute *own = &runner->own;
    runner->cache = cache_filler_open(&runner->queue);
    bool is_ready =
        snapshot_take(&runner->snapshot, &runner->queue, regions) &&
        writers_begin(&runner->writers, &runner->snapshot) &&
        time_nothing(runner, &facts->idle_microseconds) &&
        start_run(runner, own, (RunRequest){.is_thorough = true}, &facts->microseconds) &&
        finish_thorough_run(runner, own, false, NULL) &&
        writers_confirm(&runner->writers, (Rerun){run_again, &(RepeatedRun){runner, own}});
    facts->can_empty_cache = runner->cache.chunks > 0;
    facts->look_seconds = runner->snapshot.look_seconds;
    facts->bytes_saved = runner->snapshot.bytes_saved;
    facts->bytes_changed = runner->snapshot.bytes_changed;
    return is_ready;
}

bool runner_time(KernelRunner *runner, const Substitute *kernel, RunRequest request,
                 double *microseconds) {
    return (request.is_thorough || warm_up(runner)) &&
           start_run(runner, kernel, request, microseconds);
}

bool runner_compare(KernelRunner *runner, const Substitute *kernel, RunRequest request,
                    RunResult *result) {
    return request.is_thorough ? finish_thorough_run(runner, kernel, !request.skips_measure, result)
                               : finish_timed_run(runner, result);
}

void runner_free(KernelRunner *runner) {
    writers_free(&runner->writers);
    snapshot_free(&runner->snapshot);
    cache_filler_close(&runner->cache);
    queue_close(&runner->queue);
}
