#include "tool/timing/inject/hooks/report.h"

#include "tool/timing/inject/hooks/arguments.h"
#include "tool/timing/inject/hooks/images.h"
#include "tool/timing/inject/replay/replay.h"

#include <search.h>

typedef struct {
    const char *name;
    Interest interest;
    ArgumentLayout layout;
} KnownKernel;

static void *known_kernels; // under the line's lock

static int compare_kernels(const void *a, const void *b) {
    return strcmp(((const KnownKernel *)a)->name, ((const KnownKernel *)b)->name);
}

// By name, since a handle may come back as another kernel once its module is unloaded.
static KnownKernel *known_kernel(const char *name) {
    KnownKernel **found = tfind(&(KnownKernel){.name = name}, &known_kernels, compare_kernels);
    if (found)
        return *found;
    KnownKernel *kernel = allocate(sizeof *kernel);
    *kernel = (KnownKernel){copy_text(name),
                            .interest = has_duty(DUTY_REPLAY) ? INTEREST_ASK : INTEREST_TELL};
    tsearch(kernel, &known_kernels, compare_kernels);
    return kernel;
}

// After a stop it asks again, as ptxlive may want another.
static void tell_host(KernelLaunch *launch, const Approach *approach, KnownKernel *kernel) {
    if (launch->origin == LAUNCH_DIRECT && is_captured(launch->config.hStream))
        launch->origin = LAUNCH_RECORDED;
    LaunchShape shape = shape_to_tell(launch);
    shape.image = image_of_launch(launch->handle);
    shape.awaits_answer = kernel->interest == INTEREST_ASK && launch->origin != LAUNCH_RECORDED;
    bool are_wanted = has_duty(DUTY_TIMES | DUTY_REPLAY) && !has_duty(DUTY_SWAP) &&
                      launch->origin != LAUNCH_RECORDED;
    Field arguments =
        are_wanted ? launch_arguments(&kernel->layout, launch, shape.image) : (Field){"", 0};
    Message answer;
    if (!host_send(SAY_LAUNCH, (Field[]){FIELD_OF(shape), text_field(kernel->name), arguments},
                   3) ||
        !shape.awaits_answer || !host_receive(&answer))
        return;
    if (answer.kind == ASK_STOP && approach)
        approach->call(approach->context, launch);
    if (answer.kind == ASK_STOP)
        replay_launch(launch, &answer);
    else
        message_value(&answer, &kernel->interest, sizeof kernel->interest);
    message_free(&answer);
}

void launch_report(KernelLaunch *launch, const Approach *approach) {
    if (!launch->name)
        launch->name = kernel_name(launch->handle);
    if (!launch->name)
        return;
    host_lock();
    KnownKernel *kernel = known_kernel(launch->name);
    if (kernel->interest != INTEREST_NONE)
        tell_host(launch, approach, kernel);
    host_unlock();
}
