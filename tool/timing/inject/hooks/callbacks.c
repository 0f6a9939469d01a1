// The way in. The driver calls InitializeInjection as it starts, and from then on CUPTI calls here
// before and after each of the program's calls of the driver.
#include "tool/timing/inject/gate.h"
#include "tool/timing/inject/hooks/calls.h"
#include "tool/timing/inject/hooks/images.h"
#include "tool/timing/inject/hooks/report.h"
#include "tool/timing/inject/hooks/times.h"
#include "tool/timing/inject/swap/loading.h"

#include <dlfcn.h>
#include <stdlib.h>

static bool may_destroy_context(CUpti_CallbackId id) {
    return id == ID(cuCtxDestroy_v2) || id == ID(cuDevicePrimaryCtxRelease_v2) ||
           id == ID(cuDevicePrimaryCtxReset) || id == ID(cuDevicePrimaryCtxReset_v2);
}

// By name, as each has forms for other default streams and releases.
static bool waits_for_gpu(const CUpti_CallbackData *call) {
    return strstr(call->functionName, "Synchronize") ||
           (strstr(call->functionName, "cuMemcpy") && !strstr(call->functionName, "Async"));
}

static bool follows_graphs(void) {
    return has_duty(DUTY_TIMES | DUTY_REPLAY);
}

// Launches are reported outside the gate, since one may wait for a thread that closes it.
static void before_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    KernelLaunch launch;
    read_launch(&launch, id, call);
    if (has_duty(DUTY_SWAP))
        swap_before_call(id, call, &launch);
    if (has_duty(DUTY_LAUNCHES) && launch.handle)
        launch_report(&launch, NULL);
    if (follows_graphs())
        walk_launched_graph(id, call);
    if (has_duty(DUTY_TIMES) && may_destroy_context(id))
        times_send_all();
    if (has_duty(DUTY_REPLAY)) {
        gate_enter();
        follow_frees(id, call);
    }
}

static void after_call(CUpti_CallbackId id, const CUpti_CallbackData *call, CUresult result) {
    follow_captures(id, result);
    if (has_duty(DUTY_REPLAY)) {
        if (result == CUDA_SUCCESS)
            follow_memory(id, call);
        gate_leave();
    }
    if (has_duty(DUTY_TIMES) && waits_for_gpu(call))
        times_send_after_wait();
    if (follows_graphs())
        follow_graphs(id, call, result);
    if (has_duty(DUTY_SWAP))
        swap_after_call(id, call, result);
    if (result == CUDA_SUCCESS)
        follow_links(id, call);
    if (has_duty(DUTY_LAUNCHES)) {
        if (result == CUDA_SUCCESS)
            follow_code(id, call);
        report_loaded_cubins();
    }
}

static void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *data) {
    static _Thread_local bool is_ours; // this library's own calls come here too
    const CUpti_CallbackData *call = data;
    (void)unused;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
        const CUpti_ModuleResourceData *module =
            ((const CUpti_ResourceData *)data)->resourceDescriptor;
        cubin_loaded(module->pCubin, module->cubinSize);
    }
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && has_duty(DUTY_REPLAY))
        follow_resources(id, data);
    if (is_ours || domain != CUPTI_CB_DOMAIN_DRIVER_API || is_probing_call(id, call))
        return;
    is_ours = true;
    if (call->callbackSite == CUPTI_API_ENTER)
        before_call(id, call);
    else
        after_call(id, call, *(const CUresult *)call->functionReturnValue);
    is_ours = false;
}

static void CUPTIAPI on_call_to_swap(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                     const void *data) {
    if (!swap_launch_quickly(id, data))
        on_call(unused, domain, id, data);
}

// One that the program has loaded comes first, since a process can have only one.
static void *open_cupti(void) {
    const char *names[] = {"libcupti.so.13", "libcupti.so.12", "libcupti.so"};
    const char *path = getenv(CUPTI_VARIABLE);
    void *library = NULL;
    for (size_t i = 0; !library && i < sizeof names / sizeof *names; i++)
        library = dlopen(names[i], RTLD_NOW | RTLD_NOLOAD);
    if (!library && path)
        library = dlopen(path, RTLD_NOW);
    for (size_t i = 0; !library && i < sizeof names / sizeof *names; i++)
        library = dlopen(names[i], RTLD_NOW);
    return library;
}

// Each callback costs the program time, so swapping alone asks only for those that it needs.
static CUptiResult enable_callbacks(void *cupti, CUpti_SubscriberHandle subscriber) {
    __typeof__(cuptiEnableDomain) *enable_all = dlsym(cupti, "cuptiEnableDomain");
    __typeof__(cuptiEnableCallback) *enable = dlsym(cupti, "cuptiEnableCallback");
    if (!enable_all || !enable)
        return CUPTI_ERROR_NOT_SUPPORTED;
    CUptiResult result = CUPTI_SUCCESS;
    if (has_duty(DUTY_LAUNCHES)) {
        result = enable_all(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
        return result ? result : enable_all(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE);
    }
    const CUpti_CallbackId *const lists[] = {launching_calls, swapping_calls, linking_calls};
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        for (const CUpti_CallbackId *id = lists[i]; *id && !result; id++)
            result = enable(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, *id);
    return result;
}

static bool subscribe(Failure *failure) {
    const char *missing = driver_api_open();
    if (missing)
        return refuse(failure, "the driver is too old: it lacks %s", missing);
    void *cupti = open_cupti();
    __typeof__(cuptiSubscribe) *add_subscriber = cupti ? dlsym(cupti, "cuptiSubscribe") : NULL;
    if (!add_subscriber)
        return refuse(failure, "libcupti.so was not found; set " CUPTI_VARIABLE " to its path");
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = add_subscriber(
        &subscriber, has_duty(~(unsigned)DUTY_SWAP) ? on_call : on_call_to_swap, NULL);
    if (result == CUPTI_SUCCESS)
        result = enable_callbacks(cupti, subscriber);
    if (result != CUPTI_SUCCESS)
        return refuse(failure,
                      "CUPTI gave error %d; it serves one profiler at a time, and must not be "
                      "newer than the driver",
                      (int)result);
    return !has_duty(DUTY_TIMES) || times_start(cupti, failure);
}

// False if ptxlive has gone, as it may have before a daemon that the program started.
static bool greet_host(void) {
    Message answer;
    host_lock();
    bool is_there = host_send(SAY_STARTED, NULL, 0);
    if (is_there && has_duty(DUTY_SWAP) && host_receive(&answer))
        pass_over_places(&answer);
    host_unlock();
    return is_there;
}

EXPORTED int InitializeInjection(void);

int InitializeInjection(void) {
    static bool has_run;
    Failure failure = {0};
    if (has_run)
        return 1;
    has_run = true;
    if (greet_host() && !subscribe(&failure))
        host_give_up(failure.text);
    return 1;
}
