// Launches its kernels in every way, and prints a sum of their results after each.
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <vector>

#define CHECK(call)                                                                                \
    if (int error = (call))                                                                        \
    printf("line %d: error %d\n", __LINE__, error), exit(1)

constexpr unsigned BLOCK = 128, MOST = 4096 * BLOCK;

__constant__ unsigned factor;
__device__ unsigned total;

// A block that runs twice, or not at all, or sees another grid, changes the sum.
extern "C" __global__ void mix(unsigned *out, const unsigned *in, unsigned add, char last) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = out[i] * 3 + in[i] * factor + add + gridDim.x + last;
}

extern "C" __global__ void staged(unsigned *out, const unsigned *in, unsigned far) {
    extern __shared__ unsigned stage[];
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    stage[far + threadIdx.x] = in[i];
    __syncthreads();
    out[i] += stage[far + (threadIdx.x + 1) % blockDim.x];
}

__device__ __noinline__ unsigned ticket() {
    static unsigned issued;
    return atomicAdd(&issued, 1);
}

extern "C" __global__ void tally(unsigned *out) {
    atomicAdd(&total, factor);
    atomicMax(out, ticket());
}

static unsigned *out, *in;
static cudaStream_t stream;

static void report(const char *way) {
    std::vector<unsigned> values(MOST);
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(values.data(), out, MOST * sizeof *out, cudaMemcpyDeviceToHost));
    unsigned sum = 0;
    for (unsigned value : values)
        sum = sum * 31 + value;
    printf("%s: %08x\n", way, sum);
}

static void launch_directly() {
    mix<<<1001, BLOCK, 0, stream>>>(out, in, 1, 2);
    report("direct");
    mix<<<7, BLOCK, 0, stream>>>(out, in, 1, 2);
    report("small");
    cudaLaunchConfig_t config = {1003, BLOCK, 0, stream};
    CHECK(cudaLaunchKernelEx(&config, mix, out, in, 3u, (char)4));
    report("extended");
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {2, 1, 1};
    config = {1002, BLOCK, 0, stream, &cluster, 1};
    if (cudaLaunchKernelEx(&config, mix, out, in, 3u, (char)4))
        cudaGetLastError(); // The GPU has no clusters.
    report("clusters");
    CHECK(cudaFuncSetAttribute(staged, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
    staged<<<1001, BLOCK, 64 << 10, stream>>>(out, in, 15000);
    report("dynamic shared");
}

static void launch_packed() {
    struct {
        unsigned *out, *in, add;
        char last;
    } values = {out, in, 5, 6};
    size_t bytes = 21;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &values, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    cudaFunction_t function;
    decltype(cuLaunchKernel) *launch;
    CHECK(cudaGetFuncBySymbol(&function, (void *)mix));
    CHECK(cudaGetDriverEntryPointByVersion("cuLaunchKernel", (void **)&launch, 12000, 0));
    CHECK(launch(function, 1002, 1, 1, BLOCK, 1, 1, 0, stream, nullptr, extra));
    report("packed");
}

static void launch_graphs() {
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaGraphNode_t node;
    size_t count = 1;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    mix<<<1001, BLOCK, 0, stream>>>(out, in, 7, 8);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph));
    CHECK(cudaGraphLaunch(exec, stream));
    report("captured");

    CHECK(cudaGraphGetNodes(graph, &node, &count));
    for (unsigned grid : {1001, 2001, 9, 1003}) {
        cudaKernelNodeParams kernel;
        cudaGraphExecUpdateResultInfo result;
        CHECK(cudaGraphKernelNodeGetParams(node, &kernel));
        printf("the node has %s, %u blocks\n", kernel.func == (void *)mix ? "mix" : "another",
               kernel.gridDim.x);
        *(unsigned *)kernel.kernelParams[2] += 1;
        kernel.gridDim.x = grid;
        CHECK(cudaGraphKernelNodeSetParams(node, &kernel));
        CHECK(cudaGraphExecUpdate(exec, graph, &result));
        CHECK(cudaGraphLaunch(exec, stream));
        report("read back and updated");
    }

    // The program need not read a node again after setting it, and a block may grow.
    cudaKernelNodeParams kept;
    CHECK(cudaGraphKernelNodeGetParams(node, &kept));
    for (unsigned block : {BLOCK, BLOCK, 2 * BLOCK}) {
        cudaGraphExecUpdateResultInfo result;
        *(unsigned *)kept.kernelParams[2] += 1;
        kept.blockDim.x = block;
        CHECK(cudaGraphKernelNodeSetParams(node, &kept));
        CHECK(cudaGraphExecUpdate(exec, graph, &result));
        CHECK(cudaGraphLaunch(exec, stream));
        report("kept and updated");
    }

    unsigned add = 9;
    char last = 10;
    void *values[] = {&out, &in, &add, &last};
    cudaKernelNodeParams kernel = {(void *)mix, 601, BLOCK, 0, values};
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel));
    CHECK(cudaGraphInstantiate(&exec, graph));
    for (unsigned grid : {3001, 5, 603}) {
        CHECK(cudaGraphLaunch(exec, stream));
        report("node by node");
        kernel.gridDim.x = grid;
        CHECK(cudaGraphExecKernelNodeSetParams(exec, node, &kernel));
    }

    cudaLaunchAttributeValue cooperative = {};
    cooperative.cooperative = 1;
    CHECK(cudaGraphKernelNodeSetAttribute(node, cudaLaunchAttributeCooperative, &cooperative));
    if (!cudaGraphInstantiate(&exec, graph)) // A small GPU cannot hold it.
        CHECK(cudaGraphLaunch(exec, stream));
    cudaGetLastError();
    report("made cooperative");
}

static void launch_with_variables() {
    unsigned counted;
    CHECK(cudaMemsetAsync(out, 0, sizeof *out, stream));
    for (int block : {64, 256, 64, 512})
        tally<<<3, block, 0, stream>>>(out);
    report("tickets");
    CHECK(cudaMemcpyFromSymbol(&counted, total, sizeof counted));
    printf("total: %u\n", counted);
}

int main() {
    std::vector<unsigned> values(MOST);
    for (unsigned i = 0; i < MOST; i++)
        values[i] = i * 2654435761u;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaMalloc(&out, MOST * sizeof *out));
    CHECK(cudaMalloc(&in, MOST * sizeof *in));
    CHECK(cudaMemcpy(in, values.data(), MOST * sizeof *in, cudaMemcpyHostToDevice));
    CHECK(cudaMemset(out, 0, MOST * sizeof *out));
    CHECK(cudaMemcpyToSymbol(factor, &values[1], sizeof values[1]));
    launch_directly();
    launch_packed();
    launch_graphs();
    launch_with_variables();
}
