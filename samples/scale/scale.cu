// A whole program whose output shows an edit to its PTX.
#include <stdio.h>

__global__ void scale(float *value) {
    *value *= 3.0f;
}

int main() {
    float *value;
    cudaError_t status = cudaMallocManaged(&value, sizeof *value);
    if (status == cudaSuccess) {
        *value = 7;
        scale<<<1, 1>>>(value);
        status = cudaGetLastError();
    }
    if (status != cudaSuccess || (status = cudaDeviceSynchronize()) != cudaSuccess) {
        fprintf(stderr, "scale: %s\n", cudaGetErrorString(status));
        return 1;
    }
    printf("%g\n", *value);
}
