// Runs the kernel in ../gather.cu on ones, which gives 2.
#include <stdio.h>

extern "C" __global__ void gather(float *__restrict__ out, const float *__restrict__ in);

int main() {
    const int threads = 256, inputs = 32 * 4096;
    float *data;
    cudaError_t status = cudaMallocManaged(&data, (inputs + threads) * sizeof *data);
    if (status == cudaSuccess) {
        for (int i = 0; i < inputs; i++)
            data[i] = 1;
        gather<<<1, threads>>>(data + inputs, data);
        status = cudaGetLastError();
    }
    if (status != cudaSuccess || (status = cudaDeviceSynchronize()) != cudaSuccess) {
        fprintf(stderr, "gather: %s\n", cudaGetErrorString(status));
        return 1;
    }
    printf("%g\n", data[inputs]);
}
