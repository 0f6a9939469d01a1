// The calls that launch a kernel, or put one in a graph.
#include "tool/timing/inject/hooks/calls.h"

#define NODE_SLOT(function) ((const void **)&CHANGEABLE_ARGUMENTS(function)->nodeParams)
#define ADDED_NODE(form, function) ((NodeArgument){form, NODE_SLOT(function), NULL})
#define SET_NODE(form, function)                                                                   \
    ((NodeArgument){form, NODE_SLOT(function), ARGUMENTS(function)->hNode})

// How a call describes a graph's node.
typedef enum { NODE_NONE, NODE_OLD_KERNEL, NODE_KERNEL, NODE_ANY } NodeForm;

typedef struct {
    NodeForm form;
    const void **slot;
    CUgraphNode node; // NULL if it is being added
} NodeArgument;

const CUpti_CallbackId launching_calls[] = {ID(cuLaunchKernel),
                                            ID(cuLaunchKernel_ptsz),
                                            ID(cuLaunchCooperativeKernel),
                                            ID(cuLaunchCooperativeKernel_ptsz),
                                            ID(cuLaunchKernelEx),
                                            ID(cuLaunchKernelEx_ptsz),
                                            ID(cuGraphAddKernelNode),
                                            ID(cuGraphAddKernelNode_v2),
                                            ID(cuGraphKernelNodeSetParams),
                                            ID(cuGraphKernelNodeSetParams_v2),
                                            ID(cuGraphExecKernelNodeSetParams),
                                            ID(cuGraphExecKernelNodeSetParams_v2),
                                            ID(cuGraphAddNode),
                                            ID(cuGraphAddNode_v2),
                                            ID(cuGraphNodeSetParams),
                                            ID(cuGraphExecNodeSetParams),
                                            ID(INVALID)};

static NodeArgument node_argument(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    switch (id) {
    case ID(cuGraphAddKernelNode):
        return ADDED_NODE(NODE_OLD_KERNEL, cuGraphAddKernelNode_v2);
    case ID(cuGraphAddKernelNode_v2):
        return ADDED_NODE(NODE_KERNEL, cuGraphAddKernelNode_v2);
    case ID(cuGraphKernelNodeSetParams):
        return SET_NODE(NODE_OLD_KERNEL, cuGraphKernelNodeSetParams_v2);
    case ID(cuGraphKernelNodeSetParams_v2):
        return SET_NODE(NODE_KERNEL, cuGraphKernelNodeSetParams_v2);
    case ID(cuGraphExecKernelNodeSetParams):
        return SET_NODE(NODE_OLD_KERNEL, cuGraphExecKernelNodeSetParams_v2);
    case ID(cuGraphExecKernelNodeSetParams_v2):
        return SET_NODE(NODE_KERNEL, cuGraphExecKernelNodeSetParams_v2);
    case ID(cuGraphAddNode): // NOLINT(bugprone-branch-clone): the structs differ
        return ADDED_NODE(NODE_ANY, cuGraphAddNode);
    case ID(cuGraphAddNode_v2):
        return ADDED_NODE(NODE_ANY, cuGraphAddNode_v2);
    case ID(cuGraphNodeSetParams):
        return SET_NODE(NODE_ANY, cuGraphNodeSetParams);
    case ID(cuGraphExecNodeSetParams):
        return SET_NODE(NODE_ANY, cuGraphExecNodeSetParams);
    default:
        return (NodeArgument){0};
    }
}

// The three structs for a kernel's node start alike, and the later two are the same.
bool kernel_node_in(CUpti_CallbackId id, const CUpti_CallbackData *call,
                    CUDA_KERNEL_NODE_PARAMS *kernel) {
    NodeArgument argument = node_argument(id, call);
    const CUgraphNodeParams *any = argument.form ? *argument.slot : NULL;
    if (!any || (argument.form == NODE_ANY && any->type != CU_GRAPH_NODE_TYPE_KERNEL))
        return false;
    *kernel = (CUDA_KERNEL_NODE_PARAMS){0};
    memcpy(kernel, argument.form == NODE_ANY ? &any->kernel : *argument.slot,
           argument.form == NODE_OLD_KERNEL ? sizeof(CUDA_KERNEL_NODE_PARAMS_v1) : sizeof *kernel);
    return true;
}

static void read_plain(KernelLaunch *launch, const cuLaunchKernel_params *arguments) {
    launch->handle = arguments->f;
    launch->config = CONFIG_OF(arguments);
    launch->config.hStream = arguments->hStream;
    launch->parameters = arguments->kernelParams;
    launch->extra = arguments->extra;
}

static void read_cooperative(KernelLaunch *launch,
                             const cuLaunchCooperativeKernel_params *arguments) {
    launch->handle = arguments->f;
    launch->config = CONFIG_OF(arguments);
    launch->config.hStream = arguments->hStream;
    launch->parameters = arguments->kernelParams;
    launch->is_cooperative = true;
}

static void read_extended(KernelLaunch *launch, const cuLaunchKernelEx_params *arguments) {
    if (!arguments->config)
        return;
    launch->handle = arguments->f;
    launch->config = *arguments->config;
    launch->parameters = arguments->kernelParams;
    launch->extra = arguments->extra;
}

static void read_node(KernelLaunch *launch, CUpti_CallbackId id, const CUpti_CallbackData *call) {
    CUDA_KERNEL_NODE_PARAMS node;
    if (!kernel_node_in(id, call, &node))
        return;
    *launch = LAUNCH_OF_NODE(&node, LAUNCH_RECORDED);
    launch->node = node_argument(id, call).node;
    launch->replaces_node = id == ID(cuGraphKernelNodeSetParams) ||
                            id == ID(cuGraphKernelNodeSetParams_v2) ||
                            id == ID(cuGraphNodeSetParams);
}

static bool is_cooperative_call(CUpti_CallbackId id) {
    return id == ID(cuLaunchCooperativeKernel) || id == ID(cuLaunchCooperativeKernel_ptsz);
}

// It is filled in place, as copies of so large a struct show in the cost of a launch.
void read_launch(KernelLaunch *launch, CUpti_CallbackId id, const CUpti_CallbackData *call) {
    *launch = (KernelLaunch){0};
    if (id == ID(cuLaunchKernel) || id == ID(cuLaunchKernel_ptsz))
        read_plain(launch, ARGUMENTS(cuLaunchKernel));
    else if (id == ID(cuLaunchKernelEx) || id == ID(cuLaunchKernelEx_ptsz))
        read_extended(launch, ARGUMENTS(cuLaunchKernelEx));
    else if (is_cooperative_call(id))
        read_cooperative(launch, ARGUMENTS(cuLaunchCooperativeKernel));
    else
        read_node(launch, id, call);
    launch->call = call->correlationId;
    if (launch->handle && launch->origin == LAUNCH_DIRECT)
        launch->name = call->symbolName;
    if (!launch->config.hStream &&
        (id == ID(cuLaunchKernel_ptsz) || id == ID(cuLaunchKernelEx_ptsz) ||
         id == ID(cuLaunchCooperativeKernel_ptsz)))
        launch->config.hStream = CU_STREAM_PER_THREAD;
}

// The program's own description of a node is not ours to change, so the call gets a copy.
static void redirect_node(CUpti_CallbackId id, const CUpti_CallbackData *call,
                          const Redirection *to) {
    static _Thread_local CUDA_KERNEL_NODE_PARAMS kernel;
    static _Thread_local CUgraphNodeParams any;
    NodeArgument argument = node_argument(id, call);
    if (!argument.slot || !kernel_node_in(id, call, &kernel))
        return;
    redirect_node_parameters(&kernel, to);
    any = (CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_KERNEL};
    memcpy(&any.kernel, &kernel, sizeof kernel);
    *argument.slot = argument.form == NODE_ANY ? (const void *)&any : &kernel;
}

static void redirect_plain(cuLaunchKernel_params *arguments, const Redirection *to) {
    arguments->f = to->handle;
    arguments->gridDimX = to->grid[0];
    arguments->gridDimY = to->grid[1];
    arguments->kernelParams = to->parameters;
    arguments->extra = to->extra;
}

static void redirect_extended(cuLaunchKernelEx_params *arguments, const Redirection *to) {
    static _Thread_local CUlaunchConfig config;
    config = *arguments->config;
    config.gridDimX = to->grid[0];
    config.gridDimY = to->grid[1];
    *arguments = (cuLaunchKernelEx_params){&config, to->handle, to->parameters, to->extra};
}

void redirect_launch(CUpti_CallbackId id, const CUpti_CallbackData *call, const Redirection *to) {
    if (node_argument(id, call).form)
        redirect_node(id, call, to);
    else if (id == ID(cuLaunchKernelEx) || id == ID(cuLaunchKernelEx_ptsz))
        redirect_extended(CHANGEABLE_ARGUMENTS(cuLaunchKernelEx), to);
    else if (is_cooperative_call(id)) // It is never coarsened.
        CHANGEABLE_ARGUMENTS(cuLaunchCooperativeKernel)->f = to->handle;
    else
        redirect_plain(CHANGEABLE_ARGUMENTS(cuLaunchKernel), to);
}

void follow_captures(CUpti_CallbackId id, CUresult result) {
    if (id == ID(cuStreamEndCapture) || id == ID(cuStreamEndCapture_ptsz)) {
        if (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
            result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
            count_captures(-1);
    } else if (result == CUDA_SUCCESS &&
               (id == ID(cuStreamBeginCapture_v2) || id == ID(cuStreamBeginCapture_v2_ptsz) ||
                id == ID(cuStreamBeginCaptureToGraph) ||
                id == ID(cuStreamBeginCaptureToGraph_ptsz))) {
        count_captures(1);
    }
}
