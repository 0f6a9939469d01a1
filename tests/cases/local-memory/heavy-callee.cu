// The peak is in a callee that two kernels share.
__device__ __noinline__ float heavy(const float *in, int n, float *out) {
    float kept[48];
#pragma unroll
    for (int i = 0; i < 48; i++)
        kept[i] = in[i * n + threadIdx.x];
    float x = 1;
#pragma unroll 1
    for (int i = 0; i < n; i++)
        out[i] = x = fmaf(x, x, out[i + 1]);
#pragma unroll
    for (int i = 0; i < 48; i++)
        x = fmaf(x, x, kept[i]);
    return x;
}

extern "C" __global__ void first(const float *in, int n, float *out) { out[threadIdx.x] = heavy(in, n, out); }
extern "C" __global__ void second(const float *in, int n, float *out) { *out = heavy(out, n + 1, out + n); }
