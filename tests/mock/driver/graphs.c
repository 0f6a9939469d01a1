// Building, copying and reading graphs.
#include "tests/mock/driver/graphs.h"

CUgraph graph_new(void) {
    static uint32_t made;
    CUgraph graph = handle_new(GRAPH, sizeof *graph);
    graph->id = ++made;
    return graph;
}

// NOLINTNEXTLINE(misc-no-recursion)
static CUgraphNode node_new(CUgraph graph, const Operation *operation) {
    CUgraphNode node = handle_new(NODE, sizeof *node);
    node->graph = graph;
    node->id = (uint64_t)graph->id << 32 | graph->nodes_made++;
    node->operation = *operation;
    if (operation->child) {
        node->operation.child = graph_copy(operation->child);
        node->operation.child->is_child = true;
    }
    LIST_PUSH(&graph->nodes, node);
    return node;
}

size_t node_index(CUgraphNode node) {
    size_t index = 0;
    while (node->graph->nodes.items[index] != node)
        index++;
    return index;
}

CUgraph graph_copy(CUgraph graph) { // NOLINT(misc-no-recursion)
    CUgraph copy = graph_new();
    LIST_EACH (original, &graph->nodes) {
        CUgraphNode node = node_new(copy, &(*original)->operation);
        node->original = *original;
        LIST_EACH (dependency, &(*original)->dependencies)
            LIST_PUSH(&node->dependencies, copy->nodes.items[node_index(*dependency)]);
    }
    return copy;
}

CUgraphNode graph_copy_of(CUgraph clone, CUgraphNode original) {
    LIST_EACH (node, &clone->nodes)
        if ((*node)->original == original)
            return *node;
    return NULL;
}

// What it lent out is spoilt, so that a stale pointer shows.
static void node_destroy(CUgraphNode node) { // NOLINT(misc-no-recursion)
    if (node->operation.child)
        graph_destroy(node->operation.child);
    memset(node->operation.launch.arguments, 0xdd, ARGUMENT_BYTES);
    handle_destroy(node);
}

void graph_destroy(CUgraph graph) { // NOLINT(misc-no-recursion)
    LIST_EACH (node, &graph->nodes)
        node_destroy(*node);
    handle_destroy(graph);
}

bool graph_allocates(CUgraph graph) {
    LIST_EACH (node, &graph->nodes)
        if ((*node)->operation.allocation)
            return true;
    return false;
}

static CUresult add_node(CUgraphNode *added, CUgraph graph, const CUgraphNode *dependencies,
                         size_t count, const Operation *operation) {
    NEED(handle_is(GRAPH, graph) && (dependencies || !count), INVALID_VALUE);
    for (size_t i = 0; i < count; i++)
        NEED(handle_is(NODE, dependencies[i]) && dependencies[i]->graph == graph, INVALID_VALUE);
    CUgraphNode node = node_new(graph, operation);
    for (size_t i = 0; i < count; i++)
        LIST_PUSH(&node->dependencies, dependencies[i]);
    *added = node;
    return CUDA_SUCCESS;
}

CUresult capture_operation(CUstream stream, const Operation *operation) {
    return add_node(&stream->last, stream->graph, &stream->last, stream->last != NULL, operation);
}

CUresult node_set_launch(Launch *launch, const CUDA_KERNEL_NODE_PARAMS *parameters) {
    NEED(parameters, INVALID_VALUE);
    Launch changed = {parameters->func ? parameters->func : (CUfunction)parameters->kern,
                      {parameters->gridDimX, parameters->gridDimY, parameters->gridDimZ,
                       parameters->blockDimX, parameters->blockDimY, parameters->blockDimZ,
                       .sharedMemBytes = parameters->sharedMemBytes},
                      .is_cooperative = launch->is_cooperative};
    TRY(launch_prepare(&changed, parameters->kernelParams, parameters->extra));
    *launch = changed;
    return CUDA_SUCCESS;
}

#define ADD_NODE(...)                                                                              \
    add_node(p->phGraphNode, p->hGraph, p->dependencies, p->numDependencies,                       \
             &(Operation){__VA_ARGS__})

API(cuGraphCreate) {
    *p->phGraph = graph_new();
    return CUDA_SUCCESS;
}

CONTEXT_API(cuGraphAddKernelNode_v2) {
    Launch launch = {0};
    TRY(node_set_launch(&launch, p->nodeParams));
    return ADD_NODE(CU_GRAPH_NODE_TYPE_KERNEL, .launch = launch);
}

API(cuGraphAddHostNode) {
    NEED(p->nodeParams && p->nodeParams->fn, INVALID_VALUE);
    return ADD_NODE(CU_GRAPH_NODE_TYPE_HOST, .host = *p->nodeParams);
}

API(cuGraphAddMemsetNode) {
    const CUDA_MEMSET_NODE_PARAMS *set = p->memsetParams;
    NEED(p->ctx && set->height == 1 && memory_at(set->dst, set->width * set->elementSize),
         INVALID_VALUE);
    return ADD_NODE(CU_GRAPH_NODE_TYPE_MEMSET,
                    .fill = {set->dst, set->value, set->elementSize, set->width});
}

API(cuGraphAddEmptyNode) {
    return ADD_NODE(.type = CU_GRAPH_NODE_TYPE_EMPTY);
}

API(cuGraphAddChildGraphNode) {
    NEED(handle_is(GRAPH, p->childGraph), INVALID_VALUE);
    NEED(!graph_allocates(p->childGraph), NOT_SUPPORTED);
    return ADD_NODE(CU_GRAPH_NODE_TYPE_GRAPH, .child = p->childGraph);
}

API(cuGraphAddMemAllocNode) {
    TRY(memory_allocate(&p->nodeParams->dptr, p->nodeParams->bytesize, DEVICE));
    return ADD_NODE(CU_GRAPH_NODE_TYPE_MEM_ALLOC, .allocation = p->nodeParams->dptr);
}

API(cuGraphClone) {
    NEED(handle_is(GRAPH, p->originalGraph), INVALID_VALUE);
    NEED(!graph_allocates(p->originalGraph), NOT_SUPPORTED);
    *p->phGraphClone = graph_copy(p->originalGraph);
    return CUDA_SUCCESS;
}

API(cuGraphNodeFindInClone) {
    NEED(handle_is(GRAPH, p->hClonedGraph) && handle_is(NODE, p->hOriginalNode), INVALID_VALUE);
    *p->phNode = graph_copy_of(p->hClonedGraph, p->hOriginalNode);
    return *p->phNode ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

// No order is promised, so they come in none that is of use: the odd ones, then the even ones,
// both backwards.
API(cuGraphGetNodes) {
    NEED(handle_is(GRAPH, p->hGraph), INVALID_VALUE);
    size_t count = p->hGraph->nodes.count, odd = count / 2;
    for (size_t i = 0; p->nodes && i < *p->numNodes; i++)
        p->nodes[i] =
            i >= count ? NULL
                       : p->hGraph->nodes.items[i < odd ? 2 * (odd - i) - 1 : 2 * (count - 1 - i)];
    if (!p->nodes || *p->numNodes > count)
        *p->numNodes = count;
    return CUDA_SUCCESS;
}

API(cuGraphGetEdges_v2) {
    NEED(handle_is(GRAPH, p->hGraph) && !p->from == !p->to && (p->from || !p->edgeData),
         INVALID_VALUE);
    size_t count = 0;
    for (size_t i = p->hGraph->nodes.count; i--;)
        LIST_EACH (dependency, &p->hGraph->nodes.items[i]->dependencies) {
            if (p->from && count == *p->numEdges)
                return CUDA_SUCCESS;
            if (p->from && p->to) {
                p->from[count] = *dependency;
                p->to[count] = p->hGraph->nodes.items[i];
            }
            if (p->edgeData)
                p->edgeData[count] = (CUgraphEdgeData){0};
            count++;
        }
    *p->numEdges = count;
    return CUDA_SUCCESS;
}

static bool is_node(CUgraphNode node, CUgraphNodeType type) {
    return handle_is(NODE, node) && node->operation.type == type;
}

API(cuGraphNodeGetType) {
    NEED(handle_is(NODE, p->hNode), INVALID_VALUE);
    *p->type = p->hNode->operation.type;
    return CUDA_SUCCESS;
}

API(cuGraphChildGraphNodeGetGraph) {
    NEED(is_node(p->hNode, CU_GRAPH_NODE_TYPE_GRAPH), INVALID_VALUE);
    *p->phGraph = p->hNode->operation.child;
    return CUDA_SUCCESS;
}

API(cuGraphKernelNodeGetParams_v2) {
    NEED(is_node(p->hNode, CU_GRAPH_NODE_TYPE_KERNEL), INVALID_VALUE);
    Launch *launch = &p->hNode->operation.launch;
    const CUlaunchConfig *config = &launch->config;
    const Entry *entry = launch->function->entry;
    for (uint32_t i = 0; i < entry->parameter_count; i++)
        p->hNode->parameters[i] = launch->arguments + entry->parameters[i].offset;
    *p->nodeParams =
        (CUDA_KERNEL_NODE_PARAMS){launch->function,     config->gridDimX,
                                  config->gridDimY,     config->gridDimZ,
                                  config->blockDimX,    config->blockDimY,
                                  config->blockDimZ,    config->sharedMemBytes,
                                  p->hNode->parameters, .kern = launch->function->kernel};
    return CUDA_SUCCESS;
}

// With another function, the real driver frees the node's values before it reads the new ones.
CONTEXT_API(cuGraphKernelNodeSetParams_v2) {
    NEED(is_node(p->hNode, CU_GRAPH_NODE_TYPE_KERNEL) && p->nodeParams, INVALID_VALUE);
    CUfunction function =
        p->nodeParams->func ? p->nodeParams->func : (CUfunction)p->nodeParams->kern;
    TRY(function_of(&function));
    if (function != p->hNode->operation.launch.function)
        memset(p->hNode->operation.launch.arguments, 0xdd, ARGUMENT_BYTES);
    return node_set_launch(&p->hNode->operation.launch, p->nodeParams);
}

API(cuGraphKernelNodeGetAttribute) {
    NEED(is_node(p->hNode, CU_GRAPH_NODE_TYPE_KERNEL), INVALID_VALUE);
    memset(p->value_out, 0, sizeof *p->value_out);
    if (p->attr == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        p->value_out->cooperative = p->hNode->operation.launch.is_cooperative;
    return CUDA_SUCCESS;
}

API(cuGraphKernelNodeSetAttribute) {
    NEED(is_node(p->hNode, CU_GRAPH_NODE_TYPE_KERNEL), INVALID_VALUE);
    NEED(p->attr == CU_LAUNCH_ATTRIBUTE_COOPERATIVE, NOT_SUPPORTED);
    p->hNode->operation.launch.is_cooperative = p->value->cooperative;
    return CUDA_SUCCESS;
}

static void remove_from(CUgraphNode *nodes, size_t *count, CUgraphNode node) {
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++)
        if (nodes[i] != node)
            nodes[kept++] = nodes[i];
    *count = kept;
}

API(cuGraphDestroyNode) {
    NEED(handle_is(NODE, p->hNode) && !graph_allocates(p->hNode->graph), INVALID_VALUE);
    CUgraph graph = p->hNode->graph;
    remove_from(graph->nodes.items, &graph->nodes.count, p->hNode);
    LIST_EACH (node, &graph->nodes)
        remove_from((*node)->dependencies.items, &(*node)->dependencies.count, p->hNode);
    node_destroy(p->hNode);
    return CUDA_SUCCESS;
}

API(cuGraphDestroy) {
    NEED(handle_is(GRAPH, p->hGraph) && !p->hGraph->is_child, INVALID_VALUE);
    graph_destroy(p->hGraph);
    return CUDA_SUCCESS;
}
