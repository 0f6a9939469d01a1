// Runs several builds of one kernel on the same inputs, compares their bits, and may time them.
//
//   launch ROUNDS KERNEL GRID BLOCK "ARGUMENT..." ORIGINAL.cubin VARIANT.cubin...
//
// An argument is a 32-bit integer, or one of these. The first is the output.
//   z:N  N zero words          f:N  N floats in [0, 1)       d:N  N doubles in [1, 2)
//   i:N:LOW:HIGH  N integers   t:W  a W x W float texture    c:N:M  N columns near row i % M
//
// It prints a line for each cubin: its path, "same" or "DIFFERENT", and its median microseconds.
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ARGUMENTS = 16, FIXED_ARGUMENTS = 6, BAND = 4096 };

typedef struct {
    dim3 grid, block;
    uint64_t values[MOST_ARGUMENTS];
    void *pointers[MOST_ARGUMENTS];
    void *output, *initial_output;
    size_t output_bytes;
} Launch;

static void check(cudaError_t error, const char *what) {
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "launch: %s: %s\n", what, cudaGetErrorString(error));
    exit(2);
}

static void *allocate(size_t bytes) {
    void *memory = calloc(bytes + 1, 1);
    check(memory ? cudaSuccess : cudaErrorMemoryAllocation, "host memory");
    return memory;
}

static float uniform(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (float)(*state >> 40) / (1 << 24);
}

static void read_numbers(const char *text, long numbers[3]) {
    for (int i = 0; i < 3 && *text; i++) {
        char *end;
        numbers[i] = strtol(text, &end, 10);
        text = end + (*end != '\0');
    }
}

static void *make_data(char kind, const long numbers[3], uint64_t seed, size_t *bytes) {
    long count = kind == 't' ? numbers[0] * numbers[0] : numbers[0];
    *bytes = (size_t)count * (kind == 'd' ? sizeof(double) : sizeof(float));
    void *data = allocate(*bytes);
    for (long i = 0; kind != 'z' && i < count; i++) {
        float random = uniform(&seed);
        if (kind == 'd')
            ((double *)data)[i] = 1.0 + random;
        else if (kind == 'i')
            ((int *)data)[i] =
                (int)(numbers[1] + (long)(random * (double)(numbers[2] - numbers[1] + 1)));
        else if (kind == 'c')
            ((int *)data)[i] =
                (int)((i + numbers[1] + (long)(random * 2 * BAND) - BAND) % numbers[1]);
        else
            ((float *)data)[i] = random;
    }
    return data;
}

static uint64_t make_texture(const void *data, size_t width) {
    struct cudaChannelFormatDesc format = {32, 0, 0, 0, cudaChannelFormatKindFloat};
    struct cudaResourceDesc resource = {.resType = cudaResourceTypeArray};
    struct cudaTextureDesc sampling = {.addressMode = {cudaAddressModeClamp, cudaAddressModeClamp},
                                       .filterMode = cudaFilterModeLinear};
    cudaTextureObject_t texture;
    check(cudaMallocArray(&resource.res.array.array, &format, width, width, 0), "texture");
    check(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, data, width * 4, width * 4, width,
                              cudaMemcpyHostToDevice),
          "texture");
    check(cudaCreateTextureObject(&texture, &resource, &sampling, NULL), "texture");
    return texture;
}

static void add_argument(Launch *launch, int index, const char *text) {
    long numbers[3] = {0, 1, 1};
    bool is_data = text[1] == ':';
    read_numbers(is_data ? text + 2 : text, numbers);
    launch->pointers[index] = &launch->values[index];
    launch->values[index] = (uint64_t)numbers[0];
    if (!is_data)
        return;
    size_t bytes;
    void *data = make_data(text[0], numbers, (uint64_t)index + 1, &bytes), *device = NULL;
    if (text[0] != 't') {
        check(cudaMalloc(&device, bytes), text);
        check(cudaMemcpy(device, data, bytes, cudaMemcpyHostToDevice), text);
    }
    launch->values[index] = device ? (uint64_t)device : make_texture(data, (size_t)numbers[0]);
    if (index > 0) {
        free(data);
        return;
    }
    launch->output = device;
    launch->initial_output = data;
    launch->output_bytes = bytes;
}

static dim3 read_shape(const char *text) {
    long sizes[3] = {1, 1, 1};
    read_numbers(text, sizes);
    return (dim3){(unsigned)sizes[0], (unsigned)sizes[1], (unsigned)sizes[2]};
}

static void start(Launch *launch, cudaKernel_t kernel, const char *path) {
    check(cudaLaunchKernel(kernel, launch->grid, launch->block, launch->pointers, 0, NULL), path);
}

static void *result_of(Launch *launch, cudaKernel_t kernel, const char *path) {
    void *result = allocate(launch->output_bytes);
    check(cudaMemcpy(launch->output, launch->initial_output, launch->output_bytes,
                     cudaMemcpyHostToDevice),
          path);
    start(launch, kernel, path);
    check(cudaMemcpy(result, launch->output, launch->output_bytes, cudaMemcpyDeviceToHost), path);
    return result;
}

static float milliseconds_for(Launch *launch, cudaKernel_t kernel) {
    cudaEvent_t events[2];
    float elapsed;
    for (int i = 0; i < 2; i++) { // The first run keeps the GPU busy while the second is queued.
        check(cudaEventCreate(&events[i]), "event");
        start(launch, kernel, "timing");
        check(cudaEventRecord(events[i], NULL), "event");
    }
    check(cudaEventSynchronize(events[1]), "timing");
    check(cudaEventElapsedTime(&elapsed, events[0], events[1]), "timing");
    return elapsed;
}

static int compare_times(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

// Each round takes the kernels in a new order. Returns `rounds` times for each, sorted.
static float *time_all(Launch *launch, const cudaKernel_t *kernels, int count, int rounds) {
    float *times = allocate((size_t)count * (size_t)(rounds + 1) * sizeof *times);
    int *order = allocate((size_t)count * sizeof *order);
    uint64_t seed = 1;
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < count; i++) {
            int other = (int)(uniform(&seed) * (float)(i + 1));
            order[i] = order[other];
            order[other] = i;
        }
        for (int i = 0; i < count; i++)
            times[order[i] * rounds + round] = milliseconds_for(launch, kernels[order[i]]);
    }
    for (int i = 0; i < count; i++)
        qsort(&times[i * rounds], (size_t)rounds, sizeof *times, compare_times);
    free(order);
    return times;
}

int main(int argc, char **argv) {
    if (argc <= FIXED_ARGUMENTS) {
        fputs("usage: launch ROUNDS KERNEL GRID BLOCK \"ARGUMENT...\" CUBIN...\n", stderr);
        return 2;
    }
    static Launch launch;
    launch.grid = read_shape(argv[3]);
    launch.block = read_shape(argv[4]);
    int arguments = 0, count = argc - FIXED_ARGUMENTS, rounds = (int)strtol(argv[1], NULL, 10),
        differing = 0;
    for (char *word = strtok(argv[5], " "); word && arguments < MOST_ARGUMENTS;
         word = strtok(NULL, " "))
        add_argument(&launch, arguments++, word);

    char **paths = argv + FIXED_ARGUMENTS;
    cudaKernel_t *kernels = allocate((size_t)count * sizeof *kernels);
    for (int i = 0; i < count; i++) {
        cudaLibrary_t library;
        check(cudaLibraryLoadFromFile(&library, paths[i], NULL, NULL, 0, NULL, NULL, 0), paths[i]);
        check(cudaLibraryGetKernel(&kernels[i], library, argv[2]), paths[i]);
    }
    void *expected = result_of(&launch, kernels[0], paths[0]);
    if (launch.initial_output && memcmp(expected, launch.initial_output, launch.output_bytes) == 0)
        check(cudaErrorInvalidValue, "the kernel wrote nothing, so there is nothing to compare");
    float *times = time_all(&launch, kernels, count, rounds);
    for (int i = 0; i < count; i++) {
        void *result = result_of(&launch, kernels[i], paths[i]);
        bool is_same = memcmp(expected, result, launch.output_bytes) == 0;
        printf("%s %s %.1f\n", paths[i], is_same ? "same" : "DIFFERENT",
               1000 * times[i * rounds + rounds / 2]);
        differing += !is_same;
        free(result);
    }
    free(times);
    free(expected);
    free(kernels);
    return differing > 0;
}
