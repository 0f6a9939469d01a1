// The calls that matter while code is swapped. What the program asks about a kernel is answered for
// the original, so that it makes the launches that it would have made: a grid that is sized by
// occupancy decides the order of a sum.
#include "tool/timing/inject/hooks/calls.h"
#include "tool/timing/inject/swap/loading.h"
#include "tool/timing/inject/swap/nodes.h"
#include "tool/timing/inject/swap/serving.h"

#include <stdlib.h>

// What the arguments of this thread's call point to.
static _Thread_local struct {
    CoarseLaunch *coarse;
    void *values;
} lent;
static atomic_bool has_lent;

void free_lent_arguments(void) {
    if (!has_lent)
        return;
    free(lent.coarse);
    free(lent.values);
    lent.coarse = lent.values = NULL;
}

const CUpti_CallbackId swapping_calls[] = {ID(cuModuleLoad),
                                           ID(cuModuleLoadData),
                                           ID(cuModuleLoadDataEx),
                                           ID(cuModuleLoadFatBinary),
                                           ID(cuLibraryLoadData),
                                           ID(cuLibraryLoadFromFile),
                                           ID(cuModuleUnload),
                                           ID(cuLibraryUnload),
                                           ID(cuLibraryGetModule),
                                           ID(cuFuncGetModule),
                                           ID(cuLibraryGetKernel),
                                           ID(cuLibraryEnumerateKernels),
                                           ID(cuModuleGetFunction),
                                           ID(cuModuleEnumerateFunctions),
                                           ID(cuKernelGetFunction),
                                           ID(cuLibraryGetKernelCount),
                                           ID(cuModuleGetFunctionCount),
                                           ID(cuGraphKernelNodeGetParams),
                                           ID(cuGraphKernelNodeGetParams_v2),
                                           ID(cuGraphKernelNodeSetAttribute),
                                           ID(cuGraphKernelNodeCopyAttributes),
                                           ID(cuFuncGetAttribute),
                                           ID(cuKernelGetAttribute),
                                           ID(cuFuncSetAttribute),
                                           ID(cuKernelSetAttribute),
                                           ID(cuFuncSetCacheConfig),
                                           ID(cuKernelSetCacheConfig),
                                           ID(cuOccupancyAvailableDynamicSMemPerBlock),
                                           ID(cuOccupancyMaxActiveBlocksPerMultiprocessor),
                                           ID(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags),
                                           ID(cuOccupancyMaxActiveClusters),
                                           ID(cuOccupancyMaxPotentialBlockSize),
                                           ID(cuOccupancyMaxPotentialBlockSizeWithFlags),
                                           ID(cuOccupancyMaxPotentialClusterSize),
                                           ID(INVALID)};

// Its slots are NULL if the call loads nothing.
static LoadArguments load_in(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    bool is_file = id == ID(cuModuleLoad) || id == ID(cuLibraryLoadFromFile);
    if (!is_file && id != ID(cuModuleLoadData) && id != ID(cuModuleLoadDataEx) &&
        id != ID(cuModuleLoadFatBinary) && id != ID(cuLibraryLoadData))
        return (LoadArguments){0};
    cuModuleLoadData_params *arguments = CHANGEABLE_ARGUMENTS(cuModuleLoadData);
    return (LoadArguments){(void ***)&arguments->module, &arguments->image, is_file,
                           id == ID(cuLibraryLoadData) || id == ID(cuLibraryLoadFromFile)};
}

// NULL if the call is no question about a kernel.
static CUfunction *kernel_asked_about(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    switch (id) {
    case ID(cuFuncGetAttribute):
    case ID(cuKernelGetAttribute):
        return &CHANGEABLE_ARGUMENTS(cuFuncGetAttribute)->hfunc;
    case ID(cuOccupancyAvailableDynamicSMemPerBlock):
    case ID(cuOccupancyMaxActiveBlocksPerMultiprocessor):
    case ID(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags):
    case ID(cuOccupancyMaxActiveClusters):
    case ID(cuOccupancyMaxPotentialClusterSize):
        return &CHANGEABLE_ARGUMENTS(cuOccupancyMaxActiveClusters)->func;
    case ID(cuOccupancyMaxPotentialBlockSize):
    case ID(cuOccupancyMaxPotentialBlockSizeWithFlags):
        return &CHANGEABLE_ARGUMENTS(cuOccupancyMaxPotentialBlockSize)->func;
    default:
        return NULL;
    }
}

static CUresult set_attribute(CUpti_CallbackId id, const CUpti_CallbackData *call,
                              CUfunction handle, int value) {
    const cuKernelSetAttribute_params *set = ARGUMENTS(cuKernelSetAttribute);
    return id == ID(cuFuncSetAttribute)
               ? cuda.cuFuncSetAttribute(handle, ARGUMENTS(cuFuncSetAttribute)->attrib, value)
               : cuda.cuKernelSetAttribute(set->attrib, value, (CUkernel)handle, set->dev);
}

// What the original refuses, the new code is left to refuse too.
static void set_attribute_on_all(CUpti_CallbackId id, const CUpti_CallbackData *call,
                                 CUfunction handle, CUfunction_attribute attribute, int *value) {
    KernelBinding *binding = binding_of(handle);
    CUfunction shipped = binding ? handle_of_server(binding, SERVER_SHIPPED) : NULL;
    if (!binding || (shipped && set_attribute(id, call, shipped, *value)))
        return;
    for (Server server = SERVER_COARSE; server < SERVER_SHIPPED; server++) {
        CUfunction other = handle_of_server(binding, server);
        if (other)
            set_attribute(id, call, other, attribute_for(binding, server, attribute, *value));
    }
    *value = attribute_for(binding, SERVER_OWN, attribute, *value);
}

static void set_cache_config_on_all(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    const cuKernelSetCacheConfig_params *set = ARGUMENTS(cuKernelSetCacheConfig);
    KernelBinding *binding = binding_of((CUfunction)set->kernel);
    for (Server server = SERVER_COARSE; binding && server < SERVERS; server++) {
        CUfunction other = handle_of_server(binding, server);
        if (other && id == ID(cuFuncSetCacheConfig))
            cuda.cuFuncSetCacheConfig(other, set->config);
        else if (other)
            cuda.cuKernelSetCacheConfig((CUkernel)other, set->config, set->dev);
    }
}

static void follow_settings(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    if (id == ID(cuFuncSetAttribute)) {
        cuFuncSetAttribute_params *set = CHANGEABLE_ARGUMENTS(cuFuncSetAttribute);
        set_attribute_on_all(id, call, set->hfunc, set->attrib, &set->value);
    } else if (id == ID(cuKernelSetAttribute)) {
        cuKernelSetAttribute_params *set = CHANGEABLE_ARGUMENTS(cuKernelSetAttribute);
        set_attribute_on_all(id, call, (CUfunction)set->kernel, set->attrib, &set->val);
    } else if (id == ID(cuFuncSetCacheConfig) || id == ID(cuKernelSetCacheConfig)) {
        set_cache_config_on_all(id, call);
    } else if (id == ID(cuGraphKernelNodeSetAttribute)) {
        const cuGraphKernelNodeSetAttribute_params *set = call->functionParams;
        if (set->value)
            prepare_node(set->hNode, set->hNode,
                         &(CUlaunchAttribute){set->attr, .value = *set->value});
    } else if (id == ID(cuGraphKernelNodeCopyAttributes)) {
        const cuGraphKernelNodeCopyAttributes_params *copy = call->functionParams;
        prepare_node(copy->dst, copy->src, NULL);
    }
}

static void serve(CUpti_CallbackId id, const CUpti_CallbackData *call, KernelLaunch *launch) {
    KernelBinding *binding = binding_of(launch->handle);
    if (!binding && launch->origin == LAUNCH_RECORDED)
        refuse_leaked_kernel(launch->handle);
    if (!binding)
        return;
    Server held = launch->replaces_node ? server_in_node(launch->node, binding) : NO_SERVER;
    ChosenServer choice = choose_server(binding, launch, held);
    if (choice.server == SERVER_COARSE &&
        !is_redirection_taken(id, choice.handle, &binding->kernel->layout, launch))
        choice = choose_uncoarsened(binding, launch, "this driver does not take a changed launch");
    bool is_changed = choice.server != SERVER_OWN || (held != NO_SERVER && held != SERVER_OWN);
    if (is_changed && !has_lent)
        has_lent = true;
    if (is_changed && launch->replaces_node)
        lent.values = copy_values(launch, binding);
    Redirection served = carry_out(binding, choice, launch, &lent.coarse);
    if (is_changed)
        redirect_launch(id, call, &served);
}

void swap_before_call(CUpti_CallbackId id, const CUpti_CallbackData *call, KernelLaunch *launch) {
    if (launch->handle) {
        serve(id, call, launch);
        return;
    }
    LoadArguments load = load_in(id, call);
    CUfunction *asked = kernel_asked_about(id, call);
    KernelBinding *binding = asked ? binding_of(*asked) : NULL;
    CUfunction shipped = binding ? handle_of_server(binding, SERVER_SHIPPED) : NULL;
    if (load.source)
        before_load(load);
    else if (shipped)
        *asked = shipped;
    else
        follow_settings(id, call);
}

// The list may have room for more than there are, or for fewer.
static void show_listed_handles(const cuModuleEnumerateFunctions_params *list, bool are_functions) {
    Handles own = programs_kernels(list->mod, are_functions);
    for (size_t i = 0; i < own.count + own.hidden && i < list->numFunctions; i++)
        if ((list->functions[i] = i < own.count ? own.items[i] : NULL))
            kernel_found(own.items[i], are_functions, list->mod, NULL);
    free(own.items);
}

// The first form of the struct ends before `kern`.
static void show_node(CUpti_CallbackId id, const cuGraphKernelNodeGetParams_v2_params *asked) {
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    size_t size =
        id == ID(cuGraphKernelNodeGetParams) ? sizeof(CUDA_KERNEL_NODE_PARAMS_v1) : sizeof kernel;
    memcpy(&kernel, asked->nodeParams, size);
    restore_node(asked->hNode, &kernel);
    memcpy(asked->nodeParams, &kernel, size);
}

static void follow_handles(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    const cuModuleGetFunction_params *found = call->functionParams;
    switch (id) {
    case ID(cuModuleUnload):
    case ID(cuLibraryUnload):
        module_unloaded(ARGUMENTS(cuModuleUnload)->hmod);
        break;
    case ID(cuLibraryGetModule):
        module_of_library(*ARGUMENTS(cuLibraryGetModule)->pMod,
                          ARGUMENTS(cuLibraryGetModule)->library);
        break;
    case ID(cuFuncGetModule):
        module_of_function(*ARGUMENTS(cuFuncGetModule)->hmod);
        break;
    case ID(cuModuleGetFunction):
    case ID(cuLibraryGetKernel):
        kernel_found(*found->hfunc, id == ID(cuModuleGetFunction), found->hmod, found->name);
        break;
    case ID(cuModuleEnumerateFunctions):
    case ID(cuLibraryEnumerateKernels):
        show_listed_handles(call->functionParams, id == ID(cuModuleEnumerateFunctions));
        break;
    case ID(cuModuleGetFunctionCount):
    case ID(cuLibraryGetKernelCount):
        *ARGUMENTS(cuModuleGetFunctionCount)->count -=
            hidden_kernels(ARGUMENTS(cuModuleGetFunctionCount)->mod);
        break;
    case ID(cuGraphKernelNodeGetParams):
    case ID(cuGraphKernelNodeGetParams_v2):
        show_node(id, call->functionParams);
        break;
    case ID(cuKernelGetFunction):
        function_of_kernel(*ARGUMENTS(cuKernelGetFunction)->pFunc,
                           ARGUMENTS(cuKernelGetFunction)->kernel);
        break;
    default:
        break;
    }
}

void swap_after_call(CUpti_CallbackId id, const CUpti_CallbackData *call, CUresult result) {
    LoadArguments load = load_in(id, call);
    Failure failure;
    free_lent_arguments();
    if (load.source) {
        failure = (Failure){0};
        bool is_loaded = succeeds(&failure, "the driver would not load it", result);
        after_load(load, is_loaded, failure.text);
    } else if (result == CUDA_SUCCESS) {
        follow_handles(id, call);
    }
}
