#include "tool/timing/inject/replay/replay.h"

#include "tool/timing/inject/gate.h"
#include "tool/timing/inject/replay/heap.h"
#include "tool/timing/inject/replay/modules.h"
#include "tool/timing/inject/replay/reach.h"
#include "tool/timing/inject/replay/runner.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    KernelRunner runner;
    LIST(CUlaunchAttribute) attributes;
    LIST(Substitute) kernels; // the program's own is first
    bool has_context, may_wait;
} Replay;

// Attributes that tie the launch to its neighbours are left out, since here it runs alone.
static void copy_config(Replay *replay, StopFacts *facts) {
    const KernelLaunch *launch = replay->runner.launch;
    for (unsigned i = 0; i < launch->config.numAttrs; i++) {
        CUlaunchAttribute attribute = launch->config.attrs[i];
        if (attribute.id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
            attribute.id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT &&
            attribute.id != CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
            LIST_PUSH(&replay->attributes, attribute);
    }
    if (launch->is_cooperative)
        LIST_PUSH(&replay->attributes, (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                                           .value.cooperative = 1});
    facts->is_cooperative = launch_is_cooperative(launch);
    replay->runner.config = launch->config;
    replay->runner.config.attrs = replay->attributes.items;
    replay->runner.config.numAttrs = (unsigned)replay->attributes.count;
}

static void describe_device(StopFacts *facts) {
    CUdevice device = 0;
    cuda.cuCtxGetDevice(&device);
    cuda.cuDeviceGetName(facts->device, sizeof facts->device - 1, device);
    facts->arch = (uint32_t)(10 * device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                             device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    facts->sms = (uint32_t)device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    // The clock is in kHz and the width in bits. Data moves twice in a cycle.
    facts->bytes_per_second = 2e3 * device_attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                              device_attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
}

// Lets all that the program has queued finish, with nothing new coming.
static bool hold_program(Replay *replay) {
    Failure *failure = &replay->runner.queue.failure;
    CUcontext context;
    if (replay->runner.launch->obstacle)
        return refuse(failure, "%s", replay->runner.launch->obstacle);
    if (!gate_close())
        return refuse(failure, "another of the program's threads stays inside a CUDA call");
    if (is_capturing())
        return refuse(failure, "another stream is in graph capture, which a replay would break");
    replay->has_context =
        succeeds(failure, "finding its context",
                 cuda.cuStreamGetCtx(replay->runner.launch->config.hStream, &context)) &&
        succeeds(failure, "finding its context", cuda.cuCtxPushCurrent(context));
    replay->may_wait = replay->has_context && succeeds(failure, "the program's earlier work failed",
                                                       cuda.cuCtxSynchronize());
    if (replay->may_wait)
        finish_other_contexts();
    return replay->may_wait;
}

// The runtime launches by a handle that stands for the kernel in every context.
static CUfunction function_of(CUfunction handle) {
    CUfunction function = handle;
    CUmodule module;
    if (cuda.cuFuncGetModule(&module, handle) != CUDA_SUCCESS)
        cuda.cuKernelGetFunction(&function, (CUkernel)handle);
    return function;
}

// The allocator may keep accounts outside the heap, so a kernel that calls it is not replayed.
static bool add_heap(KernelRunner *runner, MemoryRegions *regions) {
    const char *name = kernel_name(runner->own.function);
    HeapUse use = heap_use(name ? name : "");
    if (use == HEAP_UNUSED)
        return true;
    if (use == HEAP_USED_BY_KERNEL)
        return refuse(&runner->queue.failure,
                      "it calls malloc or free, which cannot be undone in the device heap");
    if (use == HEAP_USED_ELSEWHERE)
        return refuse(&runner->queue.failure,
                      "code on another GPU or in another context calls malloc; any kernel may "
                      "write to its device heap, and that could not be restored");
    return add_heap_region(regions, &runner->queue);
}

static bool begin(Replay *replay, const Message *request, StopFacts *facts) {
    Queue *queue = &replay->runner.queue;
    message_value(request, &replay->runner.plan, sizeof replay->runner.plan);
    if (!hold_program(replay) || !queue_open(queue, replay->runner.launch->config.hStream))
        return false;
    if (replay->runner.plan.calls_unread_code && has_surfaces())
        return refuse(&queue->failure, "it calls code in another object (-rdc), which may write to "
                                       "one of the program's surfaces; that cannot be restored");
    Substitute own = {.function = function_of(replay->runner.launch->handle)};
    replay->runner.own = own;
    LIST_PUSH(&replay->kernels, own);
    copy_config(replay, facts);
    describe_device(facts);
    facts->kernel = kernel_facts(own.function);

    MemoryRegions regions = {0};
    if (!add_reached_regions(&regions, replay->runner.launch, own.function, request, facts,
                             &queue->failure) ||
        !add_heap(&replay->runner, &regions)) {
        free(regions.items);
        return false;
    }
    return runner_begin(&replay->runner, regions, facts);
}

// An error that is still there after a fresh wait is one that the context never recovers from.
static void answer(Replay *replay, bool is_done, Field result) {
    Failure *failure = &replay->runner.queue.failure;
    if (is_done) {
        host_send(SAY_DONE, &result, 1);
    } else {
        bool is_lost = is_memory_lost(&replay->runner.writers);
        bool is_ruined = is_lost || (replay->may_wait && cuda.cuCtxSynchronize());
        host_send(is_ruined ? SAY_FAULTED : SAY_REFUSED,
                  (Field[]){text_field(is_lost ? replay->runner.writers.loss.text : failure->text)},
                  1);
    }
    *failure = (Failure){0};
}

static void load(Replay *replay, const Message *request) {
    Substitute substitute;
    Loaded loaded = {.kernel = (uint32_t)replay->kernels.count};
    bool is_done =
        substitute_load(&substitute, request, replay->runner.launch,
                        replay->kernels.items[OWN_KERNEL].function, &replay->runner.snapshot);
    if (is_done) {
        loaded.facts = kernel_facts(substitute.function);
        if (substitute.why_not_coarse)
            snprintf(loaded.why_not_coarse, sizeof loaded.why_not_coarse, "%s",
                     substitute.why_not_coarse);
        LIST_PUSH(&replay->kernels, substitute);
    }
    answer(replay, is_done, FIELD_OF(loaded));
}

// The time goes out first, so that a long comparison is not taken for a hang.
static void run(Replay *replay, const Message *message) {
    RunRequest request;
    RunResult result = {0};
    double microseconds = 0;
    bool is_valid =
        message_value(message, &request, sizeof request) && request.kernel < replay->kernels.count;
    const Substitute *kernel = is_valid ? &replay->kernels.items[request.kernel] : NULL;
    bool has_run = kernel && runner_time(&replay->runner, kernel, request, &microseconds);
    answer(replay, has_run, FIELD_OF(microseconds));
    if (has_run)
        answer(replay, runner_compare(&replay->runner, kernel, request, &result), FIELD_OF(result));
}

static void unload(Replay *replay, const Message *request) {
    uint32_t kernel = OWN_KERNEL;
    message_value(request, &kernel, sizeof kernel);
    if (kernel != OWN_KERNEL && kernel < replay->kernels.count)
        substitute_unload(&replay->kernels.items[kernel]);
    answer(replay, true, text_field(""));
}

// Until ptxlive says to resume, or is gone.
static void serve(Replay *replay) {
    for (bool goes_on = true; goes_on;) {
        Message request;
        goes_on = host_receive(&request) && request.kind != ASK_RESUME;
        if (request.kind == ASK_LOAD)
            load(replay, &request);
        else if (request.kind == ASK_RUN)
            run(replay, &request);
        else if (request.kind == ASK_UNLOAD)
            unload(replay, &request);
        message_free(&request);
    }
}

static void release(Replay *replay) {
    LIST_EACH (kernel, &replay->kernels)
        substitute_unload(kernel);
    runner_free(&replay->runner);
    CUcontext context;
    if (replay->has_context)
        cuda.cuCtxPopCurrent(&context);
    free(replay->kernels.items);
    free(replay->attributes.items);
    gate_open();
}

void replay_launch(const KernelLaunch *launch, const Message *request) {
    Replay replay = {.runner.launch = launch};
    StopFacts facts = {0};
    bool is_ready = begin(&replay, request, &facts);
    answer(&replay, is_ready, FIELD_OF(facts));
    serve(&replay);
    bool is_restored = writers_end(&replay.runner.writers);
    answer(&replay, is_restored, text_field(""));
    if (!is_restored) { // ptxlive would end it too, but later, and only if it is still there.
        dprintf(STDERR_FILENO, "ptxlive: the program's memory may be wrong, so it ends here\n");
        _exit(EXIT_FAILURE);
    }
    release(&replay);
}
