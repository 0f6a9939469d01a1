// The process that launches kernels. It finds the driver at run time, so it builds without CUDA.
#include "ptx/coarse.h"
#include "support/map.h"
#include "tests/random/gpu/runner.h"
#include "tests/random/launches.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    void *library, *module;
    LaunchOrder loaded; // its cubin is the module
    uint64_t input, output, first_output;
    uint32_t *host;
    LaunchRecord reply;
} LaunchServer;

static bool succeeds(LaunchServer *server, const char *function, int status) {
    const char *name = "an unknown error";
    if (status) {
        ((int (*)(int, const char **))dlsym(server->library, "cuGetErrorName"))(status, &name);
        snprintf(server->reply.error, sizeof server->reply.error, "%s gives %s", function, name);
    }
    return !status;
}

// Calls a function of the driver, given the types of its parameters in parentheses.
#define DRIVER(server, name, parameters, ...)                                                      \
    succeeds((server), #name, ((int(*) parameters)dlsym((server)->library, #name))(__VA_ARGS__))

static bool upload_floats(LaunchServer *server, uint64_t *address, uint32_t count) {
    size_t bytes = count * sizeof(uint32_t);
    for (uint32_t i = 0; i < count; i++)
        server->host[i] = first_word(i);
    return DRIVER(server, cuMemAlloc_v2, (uint64_t *, size_t), address, bytes) &&
           DRIVER(server, cuMemcpyHtoD_v2, (uint64_t, void *, size_t), *address, server->host,
                  bytes);
}

// Each launch has a part of the output to itself.
static uint32_t words_before(uint32_t launch) {
    uint32_t words = 0;
    for (uint32_t i = 0; i < launch; i++)
        words += output_words(&gpu_launches().items[i]);
    return words;
}

static bool open_gpu(LaunchServer *server) {
    enum { MAJOR = 75, MINOR = 76, BLOCKING_SYNC = 4 }; // Waiting must leave the core to ptxas.
    if (!(server->library = dlopen("libcuda.so.1", RTLD_NOW))) {
        snprintf(server->reply.error, sizeof server->reply.error, "%s", dlerror());
        return false;
    }
    int major = 0, minor = 0;
    void *context;
    bool is_open =
        DRIVER(server, cuInit, (unsigned), 0) &&
        DRIVER(server, cuDeviceGetAttribute, (int *, int, int), &major, MAJOR, 0) &&
        DRIVER(server, cuDeviceGetAttribute, (int *, int, int), &minor, MINOR, 0) &&
        DRIVER(server, cuCtxCreate_v2, (void **, unsigned, int), &context, BLOCKING_SYNC, 0) &&
        DRIVER(server, cuMemAllocHost_v2, (uint32_t **, size_t), &server->host,
               words_before(SHAPE_COUNT) * sizeof(uint32_t)) &&
        upload_floats(server, &server->input, INPUT_WORDS) &&
        upload_floats(server, &server->output, words_before(SHAPE_COUNT)) &&
        upload_floats(server, &server->first_output, words_before(SHAPE_COUNT));
    server->reply.sm = (uint32_t)(10 * major + minor);
    return is_open;
}

static bool load_cubin(LaunchServer *server, const LaunchOrder *request) {
    if (string_is(server->loaded.cubin, request->cubin))
        return true;
    server->loaded = *request;
    return (!server->module || DRIVER(server, cuModuleUnload, (void *), server->module)) &&
           DRIVER(server, cuModuleLoad, (void **, const char *), &server->module, request->cubin);
}

static bool launch(LaunchServer *server, void *kernel, uint32_t index, const LaunchOrder *request) {
    TestLaunch shape = gpu_launches().items[index];
    if (index == SHAPE_COUNT - 1)
        shape.block[0] =
            request->largest_block ? request->largest_block : server->reply.largest_block;
    if (test_threads(&shape) > server->reply.largest_block)
        return true;
    server->reply.launches[index].threads = test_threads(&shape);
    uint64_t output = server->output + words_before(index) * sizeof(uint32_t),
             overlap = output + shape.distance * sizeof(uint32_t);
    uint32_t blocks = shape.grid[request->axis];
    shape.grid[request->axis] = coarse_blocks(blocks, MAX(request->factor, 1));
    void *arguments[] = {&output, &server->input, &overlap, &shape.trips, &blocks};
    return DRIVER(server, cuLaunchKernel,
                  (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   void *, void **, void **),
                  kernel, shape.grid[0], shape.grid[1], shape.grid[2], shape.block[0],
                  shape.block[1], shape.block[2], 0, NULL, arguments, NULL);
}

static bool run_kernel(LaunchServer *server, const LaunchOrder *request) {
    enum { MAX_THREADS_PER_BLOCK = 0 };
    size_t bytes = words_before(SHAPE_COUNT) * sizeof(uint32_t);
    void *kernel;
    bool is_well = load_cubin(server, request) &&
                   DRIVER(server, cuModuleGetFunction, (void **, void *, const char *), &kernel,
                          server->module, request->kernel) &&
                   DRIVER(server, cuFuncGetAttribute, (uint32_t *, int, void *),
                          &server->reply.largest_block, MAX_THREADS_PER_BLOCK, kernel) &&
                   DRIVER(server, cuMemcpyDtoD_v2, (uint64_t, uint64_t, size_t), server->output,
                          server->first_output, bytes);
    for (uint32_t i = 0; is_well && i < SHAPE_COUNT; i++)
        is_well = launch(server, kernel, i, request);
    if (!is_well || !DRIVER(server, cuMemcpyDtoH_v2, (void *, uint64_t, size_t), server->host,
                            server->output, bytes))
        return false;
    for (uint32_t i = 0; i < SHAPE_COUNT; i++)
        for (uint32_t word = words_before(i), end = words_before(i + 1); word < end; word += 2)
            server->reply.launches[i].output =
                hash_mix(server->reply.launches[i].output,
                         pair_key(server->host[word], server->host[word + 1]));
    return true;
}

int serve_launches(void) {
    LaunchServer server = {0};
    bool is_well = open_gpu(&server);
    for (LaunchOrder request; recv(STDIN_FILENO, &request, sizeof request, 0) == sizeof request;) {
        is_well = is_well && (!*request.kernel || run_kernel(&server, &request));
        if (send(STDIN_FILENO, &server.reply, sizeof server.reply, 0) < 0 || !is_well)
            return 1;
        server.reply = (LaunchRecord){.sm = server.reply.sm};
    }
    return 0;
}
