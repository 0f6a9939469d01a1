// A coarse launch changes several of a call's arguments, and CUPTI promises to pass on none. Were
// only some taken, the results would be wrong. So each is tried first, on a call of our own: the
// callback spoils that argument, and the call must fail. If it does not, it has launched the coarse
// kernel for no blocks at all.
#include "tool/timing/inject/hooks/calls.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef enum {
    SPOIL_NOTHING,
    SPOIL_HANDLE,
    SPOIL_X,
    SPOIL_Y,
    SPOIL_LIST,
    SPOIL_EXTRA,
    SPOILS
} Spoil;

typedef struct {
    void *function; // of the driver
    bool is_extended;
    CUcontext context;
    KernelLaunch launch; // it has both forms of parameters, and a call may have only one
    Spoil spoil;
    bool is_taken;
} Probe;

static _Thread_local Probe *probe_of_thread;
static atomic_int probes_running;

bool is_probe_running(void) {
    return probes_running;
}

bool is_probing_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    const Probe *probe = probes_running ? probe_of_thread : NULL;
    if (!probe || !probe->spoil || call->callbackSite != CUPTI_API_ENTER)
        return probe;
    KernelLaunch launch;
    read_launch(&launch, id, call);
    Redirection spoilt = {probe->spoil == SPOIL_HANDLE ? NULL : launch.handle,
                          {probe->spoil != SPOIL_X, probe->spoil != SPOIL_Y},
                          probe->launch.parameters,
                          probe->spoil >= SPOIL_LIST ? probe->launch.extra : NULL};
    if (launch.handle)
        redirect_launch(id, call, &spoilt);
    return true;
}

static CUresult try_launch(const Probe *probe) {
    const KernelLaunch *launch = &probe->launch;
    const CUlaunchConfig *config = &launch->config;
    void **list = probe->spoil == SPOIL_LIST ? NULL : launch->parameters;
    void **extra = list ? NULL : launch->extra;
    __typeof__(cuLaunchKernel) *plain = probe->function;
    __typeof__(cuLaunchKernelEx) *extended = probe->function;
    return probe->is_extended ? extended(config, launch->handle, list, extra)
                              : plain(launch->handle, 1, 1, 1, config->blockDimX, config->blockDimY,
                                      config->blockDimZ, 0, config->hStream, list, extra);
}

// The stream is one that no capture of the program's can be tied to.
static void *run_probe(void *context) {
    Probe *probe = probe_of_thread = context;
    CUstream *stream = &probe->launch.config.hStream;
    if (cuda.cuCtxPushCurrent(probe->context) ||
        cuda.cuStreamCreate(stream, CU_STREAM_NON_BLOCKING))
        return NULL;
    probe->is_taken = true;
    while (probe->is_taken && ++probe->spoil < SPOILS)
        probe->is_taken = try_launch(probe) != CUDA_SUCCESS;
    probe->spoil = SPOIL_NOTHING;
    cuda.cuStreamDestroy(*stream);
    cuda.cuCtxPopCurrent(&probe->context);
    return NULL;
}

// On a thread of its own, as CUPTI need not call back for a call that a callback makes.
static bool probe_call(const char *name, CUfunction coarse, const CoarseLayout *layout,
                       const KernelLaunch *launch) {
    size_t bytes = layout->count_offset + sizeof(uint32_t);
    void *zeros = allocate(bytes), *extra[5];
    void **list = allocate((layout->parameters + 1) * sizeof *list);
    for (size_t i = 0; i <= layout->parameters; i++)
        list[i] = zeros;
    make_extra(extra, zeros, &bytes);
    const CUlaunchConfig *config = &launch->config;
    Probe probe = {dlsym(dlopen("libcuda.so.1", RTLD_NOW), name), strstr(name, "Ex"),
                   .launch = {coarse,
                              .config = {1, 1, 1, config->blockDimX, config->blockDimY,
                                         .blockDimZ = config->blockDimZ},
                              .parameters = list, .extra = extra}};
    if (cuda.cuCtxGetCurrent(&probe.context) || !probe.context)
        cuda.cuStreamGetCtx(config->hStream, &probe.context);
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); // The program's signals are for its own threads.
    probes_running++;
    bool has_started = probe.function && pthread_create(&thread, NULL, run_probe, &probe) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (has_started)
        pthread_join(thread, NULL);
    probes_running--;
    free(list);
    free(zeros);
    return probe.is_taken;
}

typedef struct {
    const char *name;
    CUpti_CallbackId id;
    _Atomic enum { UNTRIED, TAKEN, IGNORED } state;
} ProbedCall;

// NULL for a node, whose description is one pointer, and so is taken whole or not at all.
static ProbedCall *probed_call(CUpti_CallbackId id) {
#define CALL(function)                                                                             \
    { #function, ID(function), UNTRIED }
    static ProbedCall calls[] = {CALL(cuLaunchKernel), CALL(cuLaunchKernel_ptsz),
                                 CALL(cuLaunchKernelEx), CALL(cuLaunchKernelEx_ptsz)};
#undef CALL
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (calls[i].id == id)
            return &calls[i];
    return NULL;
}

bool was_redirection_taken(CUpti_CallbackId id) {
    const ProbedCall *call = probed_call(id);
    return !call || call->state == TAKEN;
}

bool is_redirection_taken(CUpti_CallbackId id, CUfunction coarse, const CoarseLayout *layout,
                          const KernelLaunch *launch) {
    ProbedCall *call = probed_call(id);
    if (call && call->state == UNTRIED)
        call->state = probe_call(call->name, coarse, layout, launch) ? TAKEN : IGNORED;
    return was_redirection_taken(id);
}
