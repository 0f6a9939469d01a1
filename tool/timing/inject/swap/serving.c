#include "tool/timing/inject/swap/serving.h"

#include <pthread.h>

// The driver is asked only when a launch wants more than is known to fit.
static bool fits(KernelBinding *binding, Server server, atomic_uint *known, uint64_t wanted,
                 CUfunction_attribute most) {
    if (wanted > *known)
        *known = (unsigned)function_attribute(function_of_server(binding, server), most);
    return wanted <= *known;
}

static bool takes_shape(const Coverage *coverage, const CUlaunchConfig *config) {
    const uint32_t *only = coverage->only_block;
    return block_threads(config) <= coverage->most_threads &&
           (!only[0] || (config->blockDimX == only[0] && config->blockDimY == only[1] &&
                         config->blockDimZ == only[2]));
}

// A cooperative launch needs all its blocks resident, and its grid was sized for the original.
static bool is_resident(KernelBinding *binding, const KernelLaunch *launch) {
    const CUlaunchConfig *config = &launch->config;
    int blocks = 0;
    cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, function_of_server(binding, SERVER_OWN), (int)block_threads(config),
        config->sharedMemBytes);
    return (uint64_t)config->gridDimX * config->gridDimY * config->gridDimZ <=
           (uint64_t)blocks * (uint64_t)device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
}

static const Coverage *coverage_of(const KernelBinding *binding, Server server) {
    return server == SERVER_COARSE ? &binding->kernel->terms.coarse : &binding->kernel->terms.own;
}

static bool may_lack_shared(const KernelBinding *binding, Server server) {
    return server != SERVER_OWN || coverage_of(binding, server)->adds_shared;
}

static bool takes_block(KernelBinding *binding, Server server, const KernelLaunch *launch) {
    const CUlaunchConfig *config = &launch->config;
    return takes_shape(coverage_of(binding, server), config) &&
           fits(binding, server, &binding->fitting[server].threads, block_threads(config),
                CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) &&
           (!may_lack_shared(binding, server) ||
            fits(binding, server, &binding->fitting[server].shared, config->sharedMemBytes,
                 CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
}

static bool surely_takes_block(const KernelBinding *binding, Server server,
                               const CUlaunchConfig *config) {
    return takes_shape(coverage_of(binding, server), config) &&
           block_threads(config) <= binding->fitting[server].threads &&
           (!may_lack_shared(binding, server) ||
            config->sharedMemBytes <= binding->fitting[server].shared);
}

bool surely_stays(const KernelBinding *binding, const CUlaunchConfig *config) {
    const NewKernelTerms *terms = &binding->kernel->terms;
    return !terms->rule.factor &&
           (terms->fallback == SERVER_OWN || surely_takes_block(binding, SERVER_OWN, config));
}

CUfunction sure_coarse_kernel(const KernelBinding *binding, const CUlaunchConfig *config) {
    const NewKernel *kernel = binding->kernel;
    bool is_sure = kernel->has_told[SERVER_COARSE] && !kernel->has_clusters && !config->numAttrs &&
                   is_valid_grid(config) && is_worth_coarsening(&kernel->layout, config) &&
                   surely_takes_block(binding, SERVER_COARSE, config);
    return is_sure ? binding->handles[SERVER_COARSE] : NULL;
}

static bool has_layout(KernelBinding *binding) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    NewKernel *kernel = binding->kernel;
    if (kernel->layout_state == LAYOUT_UNREAD) {
        CUfunction coarse = function_of_server(binding, SERVER_COARSE),
                   own = function_of_server(binding, SERVER_OWN);
        if (function_attribute(own, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH))
            kernel->has_clusters = true;
        pthread_mutex_lock(&lock);
        if (kernel->layout_state == LAYOUT_UNREAD && coarse && own)
            kernel->layout_state = coarse_layout(&kernel->layout, kernel->terms.rule, coarse, own)
                                       ? LAYOUT_READ
                                       : LAYOUT_WRONG;
        pthread_mutex_unlock(&lock);
    }
    return kernel->layout_state == LAYOUT_READ;
}

ChosenServer choose_uncoarsened(KernelBinding *binding, const KernelLaunch *launch,
                                const char *why) {
    Server fallback = binding->kernel->terms.fallback;
    bool stays = fallback == SERVER_OWN ||
                 (takes_block(binding, SERVER_OWN, launch) &&
                  (!launch_is_cooperative(launch) || is_resident(binding, launch)));
    CUfunction original = stays ? NULL : handle_of_server(binding, fallback);
    return original ? (ChosenServer){fallback, original, why}
                    : (ChosenServer){SERVER_OWN, launch->handle, why};
}

static const char *obstacle_to_coarse(KernelBinding *binding, const KernelLaunch *launch) {
    const NewKernel *kernel = binding->kernel;
    if (!handle_of_server(binding, SERVER_COARSE) || !has_layout(binding))
        return "the coarse kernel's parameters are not the program's and a .u32";
    const char *why = kernel->has_clusters ? HAS_CLUSTERS : why_not_coarse(&kernel->layout, launch);
    return why || takes_block(binding, SERVER_COARSE, launch) ? why : DOES_NOT_FIT;
}

ChosenServer choose_server(KernelBinding *binding, const KernelLaunch *launch, Server held) {
    const NewKernel *kernel = binding->kernel;
    CUfunction original =
        held == SERVER_COPY || held == SERVER_SHIPPED ? handle_of_server(binding, held) : NULL;
    if (original)
        return (ChosenServer){held, original, NULL};
    if (!kernel->terms.rule.factor)
        return choose_uncoarsened(binding, launch, NULL);
    const char *why = held == SERVER_OWN ? "its graph node was made without"
                                         : obstacle_to_coarse(binding, launch);
    if (!why && held != SERVER_COARSE && !is_worth_coarsening(&kernel->layout, &launch->config))
        why = IS_TOO_SMALL;
    return why ? choose_uncoarsened(binding, launch, why)
               : (ChosenServer){SERVER_COARSE, handle_of_server(binding, SERVER_COARSE), NULL};
}

Redirection carry_out(KernelBinding *binding, ChosenServer choice, KernelLaunch *launch,
                      CoarseLaunch **coarse) {
    NewKernel *kernel = binding->kernel;
    *coarse = choice.server == SERVER_COARSE ? coarse_launch(&kernel->layout, choice.handle, launch)
                                             : NULL;
    Redirection served = *coarse ? (*coarse)->to : redirection_to(choice.handle, launch);
    launch->service =
        (Service){choice.server, {served.grid[0], served.grid[1], launch->config.gridDimZ}};
    if ((choice.server != SERVER_OWN || choice.why_not_coarse) &&
        !kernel->has_told[choice.server] &&
        !atomic_exchange(&kernel->has_told[choice.server], true)) {
        LaunchShape shape = shape_to_tell(launch);
        host_tell(SAY_SERVED,
                  (Field[]){FIELD_OF(shape), text_field(kernel->names[SERVER_OWN]),
                            text_field(choice.why_not_coarse)},
                  3);
    }
    return served;
}

int attribute_for(KernelBinding *binding, Server server, CUfunction_attribute attribute,
                  int value) {
    if (attribute >= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH &&
        attribute <= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)
        binding->kernel->has_clusters = true;
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        return value;
    binding->fitting[server].shared = 0;
    if (server == SERVER_COPY || !coverage_of(binding, server)->adds_shared)
        return value;
    int room = device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
               function_attribute(function_of_server(binding, server),
                                  CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    return value < room ? value : room;
}
