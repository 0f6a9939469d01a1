// Streaming triad, 8 elements per thread, written WITHOUT __restrict__.
extern "C" __global__ void k(float *out, const float *a, const float *b) {
    int i = blockIdx.x * 2048 + threadIdx.x;
#pragma unroll
    for (int j = 0; j < 8; j++)
        out[i + j * 256] = fmaf(a[i + j * 256], 1.5f, b[i + j * 256]);
}
