// A linear recurrence with one thread for each channel. It waits on memory, with the GPU half idle.
#include <cstdio>
#include <vector>

__global__ void scan(float *__restrict__ y, const float *__restrict__ a,
                     const float *__restrict__ x, int channels, int steps) {
    int c = blockIdx.x * blockDim.x + threadIdx.x;
    float h = 0;
    for (int t = 0; t < steps; t++) {
        h = fmaf(a[t * channels + c], h, x[t * channels + c]);
        y[t * channels + c] = h;
    }
}

int main() {
    const int channels = 8192, steps = 4096, runs = 50;
    std::vector<float> host(channels * steps);
    size_t bytes = host.size() * sizeof(float);
    for (size_t i = 0; i < host.size(); i++)
        host[i] = i * 7919 % 1000 / 1000.0f;
    float *y, *a, *x, milliseconds = 0;
    for (float **array : {&y, &a, &x}) {
        cudaMalloc(array, bytes);
        cudaMemcpy(*array, host.data(), bytes, cudaMemcpyHostToDevice);
    }

    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    for (int run = -5; run < runs; run++) {
        if (run == 0)
            cudaEventRecord(start);
        scan<<<channels / 128, 128>>>(y, a, x, channels, steps);
    }
    cudaEventRecord(end);
    if (cudaMemcpy(host.data(), y, bytes, cudaMemcpyDeviceToHost) || cudaGetLastError())
        return fprintf(stderr, "scan failed\n"), 1;
    cudaEventElapsedTime(&milliseconds, start, end);

    double sum = 0;
    for (float value : host)
        sum += value;
    printf("sum %.3f, %.0f us\n", sum, 1000 * milliseconds / runs);
}
