// What tune.steps acts on. It names lines of this file, so none may move.
#define KERNEL extern "C" __global__ void

KERNEL straight(int *__restrict__ out, const int *__restrict__ in) {
    int sum = 0;
#pragma unroll
    for (int i = 0; i < 16; i++)
        sum ^= in[threadIdx.x + 99 * i] * i;
    out[threadIdx.x] = sum;
}

KERNEL looped(int *__restrict__ out, const int *__restrict__ in, int n) {
    int sum = 0, first = in[threadIdx.x], scaled = threadIdx.x * 7;
#pragma unroll 1
    for (int i = 0; i < n; i++)
        sum = sum * 3 + in[i] + (first ^ i) + (scaled & i);
    out[scaled] = sum + first;
}

KERNEL aliased(int *out, const int *in) {
    out[0] = in[0];
    out[1] = 5;
    int loaded = in[1];
    out[2] = loaded;
}

template <int size> __global__ void counted(int *out, const int *in) {
    int counts[size] = {};
    counts[in[0] % size] += in[1];
    *out = counts[in[2] % size];
}
template __global__ void counted<4>(int *, const int *);
template __global__ void counted<8>(int *, const int *);

KERNEL angled(float *out) {
    *out = sinf(*out);
}
