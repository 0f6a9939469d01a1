// The common launches of a run that only swaps code, served with no allocation and no call of the
// driver, as the program pays for each.
#include "tool/timing/inject/hooks/calls.h"
#include "tool/timing/inject/swap/serving.h"

enum { MOST_PARAMETERS = 64 };

static bool coarsen_quickly(CUpti_CallbackId id, const CUpti_CallbackData *call,
                            const KernelBinding *binding, const CUlaunchConfig *config,
                            void *const *parameters) {
    static _Thread_local struct {
        uint32_t count;
        void *parameters[MOST_PARAMETERS + 1];
    } lent;
    const CoarseLayout *layout = &binding->kernel->layout;
    CUfunction coarse = sure_coarse_kernel(binding, config);
    if (!coarse || layout->parameters > MOST_PARAMETERS || !was_redirection_taken(id))
        return false;
    Redirection to = {coarse, {config->gridDimX, config->gridDimY}, lent.parameters, NULL};
    lent.count = to.grid[layout->rule.axis];
    shrink_grid(layout->rule, to.grid);
    for (size_t i = 0; i < layout->parameters; i++)
        to.parameters[i] = parameters[i];
    to.parameters[layout->parameters] = &lent.count;
    redirect_launch(id, call, &to);
    return true;
}

static bool is_cooperative(const CUlaunchConfig *config) {
    return config->numAttrs && launch_is_cooperative(&(KernelLaunch){.config = *config});
}

static bool serve_quickly(CUpti_CallbackId id, const CUpti_CallbackData *call,
                          const cuLaunchKernelEx_params *launch) {
    const KernelBinding *binding = binding_of(launch->f);
    if (!binding || !launch->config)
        return true;
    if (surely_stays(binding, launch->config))
        return !is_cooperative(launch->config);
    return launch->kernelParams && !launch->extra &&
           coarsen_quickly(id, call, binding, launch->config, launch->kernelParams);
}

bool swap_launch_quickly(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    bool is_plain = id == ID(cuLaunchKernel) || id == ID(cuLaunchKernel_ptsz);
    if ((!is_plain && id != ID(cuLaunchKernelEx) && id != ID(cuLaunchKernelEx_ptsz)) ||
        is_probe_running())
        return false;
    if (call->callbackSite == CUPTI_API_EXIT) {
        free_lent_arguments();
        return true;
    }
    if (!is_plain)
        return serve_quickly(id, call, ARGUMENTS(cuLaunchKernelEx));
    const cuLaunchKernel_params *plain = ARGUMENTS(cuLaunchKernel);
    CUlaunchConfig config = CONFIG_OF(plain);
    return serve_quickly(
        id, call, &(cuLaunchKernelEx_params){&config, plain->f, plain->kernelParams, plain->extra});
}
