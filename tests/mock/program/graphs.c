// Making and launching graphs.
#include "tests/mock/program/program.h"

static _Thread_local enum { IDLE, CAPTURING, BUILDING } state;
static CUgraph graph, earlier_graph;
static CUgraphExec exec;
static CUgraphNode last, last_kernel, instance_kernel;

#define ADD_NODE(function, ...)                                                                    \
    check(function(&last, graph, last ? &(CUgraphNode){last} : NULL, last != NULL, ##__VA_ARGS__), \
          #function)

bool is_capturing(void) {
    return state == CAPTURING;
}

bool add_kernel_node(const Request *request) {
    if (state != BUILDING)
        return false;
    ADD_NODE(cuGraphAddKernelNode, &request->node);
    last_kernel = last;
    return true;
}

static void say_host_node_ran(void *unused) {
    (void)unused;
    puts("the host node ran");
}

static bool add_other_node(const char *kind) {
    if (is(kind, "host")) {
        ADD_NODE(cuGraphAddHostNode, &(CUDA_HOST_NODE_PARAMS){say_host_node_ran, NULL});
    } else if (is(kind, "memset")) {
        CUDA_MEMSET_NODE_PARAMS fill = {.elementSize = 4, .width = 16, .height = 1};
        CUcontext context;
        CHECK(cuCtxGetCurrent(&context));
        CHECK(cuMemAlloc(&fill.dst, fill.elementSize * fill.width));
        ADD_NODE(cuGraphAddMemsetNode, &fill, context);
    } else if (is(kind, "empty")) {
        ADD_NODE(cuGraphAddEmptyNode);
    } else if (is(kind, "alloc")) {
        CUDA_MEM_ALLOC_NODE_PARAMS allocation = {
            .poolProps = {CU_MEM_ALLOCATION_TYPE_PINNED,
                          .location.type = CU_MEM_LOCATION_TYPE_DEVICE},
            .bytesize = 4096};
        ADD_NODE(cuGraphAddMemAllocNode, &allocation);
    } else if (is(kind, "child")) {
        ADD_NODE(cuGraphAddChildGraphNode, earlier_graph);
    } else if (is(kind, "fork")) {
        last = NULL;
    } else {
        return false;
    }
    return true;
}

// A captured graph has only kernels, and its last is the one that no edge leaves.
static CUgraphNode last_captured(void) {
    enum { MOST = 4096 };
    static CUgraphNode nodes[MOST], from[MOST], to[MOST];
    size_t count = MOST, edges = MOST;
    CHECK(cuGraphGetNodes(graph, nodes, &count));
    CHECK(cuGraphGetEdges_v2(graph, from, to, NULL, &edges));
    for (size_t i = 0; i < count; i++)
        if (!memmem(from, edges * sizeof *from, &nodes[i], sizeof *nodes))
            return nodes[i];
    return NULL;
}

static void finish(const char *how) {
    const unsigned flags = CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    if (state == CAPTURING) {
        CHECK(cuStreamEndCapture(own_stream(), &graph));
        last_kernel = last_captured();
    }
    state = IDLE;
    if (is(how, "update")) {
        CHECK(cuGraphExecUpdate(exec, graph, &(CUgraphExecUpdateResultInfo){0}));
        return;
    }
    instance_kernel = last_kernel;
    if (is(how, "end"))
        CHECK(cuGraphInstantiateWithFlags(&exec, graph, flags));
    else
        CHECK(cuGraphInstantiateWithParams(&exec, graph,
                                           &(CUDA_GRAPH_INSTANTIATE_PARAMS){.flags = flags}));
}

// As ggml does: it knows the node by its function, and keeps the node's own parameters.
static void set_again(unsigned grid, unsigned block) {
    CUDA_KERNEL_NODE_PARAMS node;
    const char *name, *kernel = NULL;
    CHECK(cuGraphKernelNodeGetParams(last_kernel, &node));
    CHECK(cuFuncGetName(&name, node.func));
    if (node.kern)
        CHECK(cuKernelGetName(&kernel, node.kern));
    CUfunction own = find_kernel(name);
    printf("the node has %s %s, kernel %s: %u x %u\n",
           own == node.func || own == (CUfunction)node.kern ? "the program's" : "another", name,
           kernel ? kernel : "none", node.gridDimX, node.blockDimX);
    node.gridDimX = grid;
    node.blockDimX = block ? block : node.blockDimX;
    CHECK(cuGraphKernelNodeSetParams(last_kernel, &node));
    finish("update");
}

bool act_on_graph(Word word) {
    if (is(word.name, "capture")) {
        state = CAPTURING;
        CHECK(cuStreamBeginCapture(own_stream(), CU_STREAM_CAPTURE_MODE_GLOBAL));
    } else if (is(word.name, "nodes")) {
        state = BUILDING;
        earlier_graph = graph;
        last = NULL;
        CHECK(cuGraphCreate(&graph, 0));
    } else if (is(word.name, "end") || is(word.name, "end-params") || is(word.name, "update")) {
        finish(word.name);
    } else if (is(word.name, "graph")) {
        for (unsigned i = 0; i < word.number; i++)
            CHECK(cuGraphLaunch(exec, chosen_stream()));
    } else if (is(word.name, "set")) {
        Request request;
        describe_launch(&request, word.value, word.number);
        CHECK(cuGraphExecKernelNodeSetParams(exec, instance_kernel, &request.node));
    } else if (is(word.name, "again")) {
        unsigned grid = (unsigned)strtoul(word.value, NULL, 10);
        set_again(grid, word.number == grid ? 0 : word.number);
    } else if (is(word.name, "cooperate")) {
        CHECK(cuGraphKernelNodeSetAttribute(last_kernel, CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                            &(CUlaunchAttributeValue){.cooperative = 1}));
        finish("end");
    } else if (is(word.name, "enable")) {
        CHECK(cuGraphNodeSetEnabled(exec, instance_kernel, word.number));
    } else if (is(word.name, "forget")) {
        CHECK(cuGraphDestroy(graph));
    } else if (is(word.name, "destroy")) {
        CHECK(cuGraphExecDestroy(exec));
    } else {
        return state == BUILDING && add_other_node(word.name);
    }
    return true;
}
