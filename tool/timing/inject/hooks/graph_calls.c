// A graph's launch is reported as a launch of each of its kernels. To stop at one, the graph is cut
// in two: the nodes before it run now, and the program's own call then launches only the rest. So
// every node runs once, whatever it does.
#include "tool/timing/inject/handles.h"
#include "tool/timing/inject/hooks/calls.h"
#include "tool/timing/inject/hooks/graph_copy.h"
#include "tool/timing/inject/hooks/images.h"
#include "tool/timing/inject/hooks/report.h"
#include "tool/timing/inject/swap/nodes.h"

#include <stdatomic.h>
#include <unistd.h>

typedef struct {
    CUgraphExec whole;
    const GraphCopy *copy;
    CUstream stream;
    size_t done, next; // nodes that have been launched, and the one in hand
    CUgraphExec rest;  // those from `done` on; NULL while that is 0
    atomic_bool rest_has_run;
    CUlaunchAttribute cluster;
    Failure failure;
} GraphWalk;

static _Thread_local GraphWalk walk;

// Launches of one graph follow each other, whatever their streams. The parts must keep that order.
static HandleMap ends_of_rests = HANDLE_MAP_INIT; // events, by the whole graph

static void CUDA_CB raise_flag(void *flag) {
    atomic_store((atomic_bool *)flag, true);
}

// `flag`, unless it is NULL, is raised when the part runs.
static bool instantiate_part(size_t first, size_t end, atomic_bool *flag, CUgraphExec *executable) {
    const char *doing = "cutting its graph in two";
    CUgraph part;
    CUgraphNode node;
    if (!graph_part(walk.copy, first, end, &part, &walk.failure))
        return false;
    unsigned long long flags = walk.copy->flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY;
    CUDA_HOST_NODE_PARAMS witness = {raise_flag, flag};
    bool is_made =
        (!flag ||
         succeeds(&walk.failure, doing, cuda.cuGraphAddHostNode(&node, part, NULL, 0, &witness))) &&
        succeeds(&walk.failure, doing, cuda.cuGraphInstantiateWithFlags(executable, part, flags));
    cuda.cuGraphDestroy(part);
    return is_made;
}

static void destroy(CUgraphExec executable) {
    if (executable)
        cuda.cuGraphExecDestroy(executable);
}

// The rest is made first: once the nodes before it have run, there is no way back.
static bool launch_earlier_nodes(void) {
    if (walk.copy->is_stale)
        return refuse(&walk.failure, "the program has changed a node of its graph, in a way that "
                                     "cannot be followed");
    if (walk.copy->flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
        return refuse(&walk.failure, "its graph is made to be launched from the GPU");
    if (is_capturing())
        return refuse(&walk.failure, "another stream is in graph capture");
    if (walk.next == walk.done)
        return true;
    CUgraphExec earlier = NULL, rest = NULL;
    bool is_launched =
        instantiate_part(walk.next, walk.copy->nodes.count, &walk.rest_has_run, &rest) &&
        instantiate_part(walk.done, walk.next, NULL, &earlier) &&
        succeeds(&walk.failure, "the program's earlier work failed", cuda.cuCtxSynchronize()) &&
        succeeds(&walk.failure, "launching the nodes before it",
                 cuda.cuGraphLaunch(earlier, walk.stream));
    destroy(earlier);
    destroy(is_launched ? walk.rest : rest);
    if (is_launched) {
        walk.rest = rest;
        walk.done = walk.next;
    }
    return is_launched;
}

static void approach_node(void *node, KernelLaunch *launch) {
    CUlaunchAttributeValue value = {0};
    cuda.cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &value);
    launch->is_cooperative = value.cooperative;
    walk.cluster = (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    cuda.cuGraphKernelNodeGetAttribute(node, walk.cluster.id, &walk.cluster.value);
    launch->config.attrs = &walk.cluster;
    const CUlaunchAttributeValue *size = &walk.cluster.value;
    launch->config.numAttrs = size->clusterDim.x * size->clusterDim.y * size->clusterDim.z > 1;
    walk.failure = (Failure){0};
    if (!launch_earlier_nodes())
        launch->obstacle = walk.failure.text;
}

static void report_node(CUgraphNode node, uint32_t call) {
    CUgraphNodeType type;
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    if (cuda.cuGraphNodeGetType(node, &type) || type != CU_GRAPH_NODE_TYPE_KERNEL ||
        cuda.cuGraphKernelNodeGetParams(node, &kernel))
        return;
    Service service = restore_node(node, &kernel);
    image_of_node(kernel.func, kernel.kern);
    KernelLaunch launch = LAUNCH_OF_NODE(&kernel, LAUNCH_IN_GRAPH);
    launch.service = service;
    launch.config.hStream = walk.stream;
    launch.call = call;
    launch_report(&launch, &(Approach){approach_node, node});
}

static bool launches_graph(CUpti_CallbackId id) {
    return id == ID(cuGraphLaunch) || id == ID(cuGraphLaunch_ptsz);
}

static void follow_earlier_rest(void) {
    CUevent end = handle_map_pointer(&ends_of_rests, walk.whole);
    if (!end)
        return;
    handle_map_set(&ends_of_rests, (uintptr_t)walk.whole, 0);
    cuda.cuStreamWaitEvent(walk.stream, end, 0);
    cuda.cuEventDestroy(end);
}

void walk_launched_graph(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    if (!launches_graph(id))
        return;
    cuGraphLaunch_params *arguments = CHANGEABLE_ARGUMENTS(cuGraphLaunch);
    walk = (GraphWalk){arguments->hGraph, graph_copy_of(arguments->hGraph),
                       .stream = arguments->hStream};
    if (!walk.stream && id == ID(cuGraphLaunch_ptsz))
        walk.stream = CU_STREAM_PER_THREAD;
    if (!walk.copy || is_captured(walk.stream))
        return;
    follow_earlier_rest();
    for (; walk.next < walk.copy->nodes.count; walk.next++)
        report_node(walk.copy->nodes.items[walk.next], call->correlationId);
    if (walk.rest)
        arguments->hGraph = walk.rest;
}

// The rest may wait for what this thread does next, so only its start is awaited.
static bool has_rest_started(void) {
    enum { PAUSE_MICROSECONDS = 200 };
    CUevent end;
    if (cuda.cuEventCreate(&end, CU_EVENT_DISABLE_TIMING) || cuda.cuEventRecord(end, walk.stream))
        return walk.rest_has_run;
    handle_map_set(&ends_of_rests, (uintptr_t)walk.whole, (uintptr_t)end);
    while (!walk.rest_has_run && (is_capturing() || cuda.cuEventQuery(end) == CUDA_ERROR_NOT_READY))
        usleep(PAUSE_MICROSECONDS);
    return walk.rest_has_run;
}

// CUPTI does not promise that a changed argument is used.
static void confirm_rest(CUresult result) {
    if (result != CUDA_SUCCESS || !has_rest_started())
        host_give_up("the driver did not launch the rest of a graph that was cut in two");
    destroy(walk.rest);
    walk.rest = NULL;
}

static void follow_exec_change(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    const cuGraphExecKernelNodeSetParams_v2_params *change = call->functionParams;
    CUDA_KERNEL_NODE_PARAMS kernel;
    switch (id) {
    case ID(cuGraphExecKernelNodeSetParams):
    case ID(cuGraphExecKernelNodeSetParams_v2):
    case ID(cuGraphExecNodeSetParams):
        graph_node_changed(change->hGraphExec, change->hNode,
                           kernel_node_in(id, call, &kernel) ? &kernel : NULL);
        break;
    case ID(cuGraphExecBatchMemOpNodeSetParams):
    case ID(cuGraphExecChildGraphNodeSetParams):
    case ID(cuGraphExecEventRecordNodeSetEvent):
    case ID(cuGraphExecEventWaitNodeSetEvent):
    case ID(cuGraphExecExternalSemaphoresSignalNodeSetParams):
    case ID(cuGraphExecExternalSemaphoresWaitNodeSetParams):
    case ID(cuGraphExecHostNodeSetParams):
    case ID(cuGraphExecMemcpyNodeSetParams):
    case ID(cuGraphExecMemsetNodeSetParams):
    case ID(cuGraphNodeSetEnabled):
        graph_node_changed(change->hGraphExec, change->hNode, NULL);
        break;
    default:
        break;
    }
}

void follow_graphs(CUpti_CallbackId id, const CUpti_CallbackData *call, CUresult result) {
    if (launches_graph(id) && walk.rest)
        confirm_rest(result);
    if (result != CUDA_SUCCESS)
        return;
    const cuGraphInstantiateWithFlags_params *made = call->functionParams;
    switch (id) {
    case ID(cuGraphInstantiate):
    case ID(cuGraphInstantiate_v2):
        graph_instantiated(*made->phGraphExec, made->hGraph, 0);
        break;
    case ID(cuGraphInstantiateWithFlags):
        graph_instantiated(*made->phGraphExec, made->hGraph, made->flags);
        break;
    case ID(cuGraphInstantiateWithParams):
    case ID(cuGraphInstantiateWithParams_ptsz):
        graph_instantiated(*made->phGraphExec, made->hGraph,
                           ARGUMENTS(cuGraphInstantiateWithParams)->instantiateParams->flags);
        break;
    case ID(cuGraphExecUpdate):
    case ID(cuGraphExecUpdate_v2):
        graph_updated(ARGUMENTS(cuGraphExecUpdate_v2)->hGraphExec,
                      ARGUMENTS(cuGraphExecUpdate_v2)->hGraph);
        break;
    case ID(cuGraphExecDestroy):
        graph_destroyed(ARGUMENTS(cuGraphExecDestroy)->hGraphExec);
        handle_map_set(&ends_of_rests, (uintptr_t)ARGUMENTS(cuGraphExecDestroy)->hGraphExec, 0);
        break;
    default:
        follow_exec_change(id, call);
    }
}
