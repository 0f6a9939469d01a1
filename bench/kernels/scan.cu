// Latency-bound, low occupancy: gated linear recurrence, one thread per channel.
extern "C" __global__ void k(float *__restrict__ y, const float *__restrict__ a,
                             const float *__restrict__ x, int n, int T) {
    int c = blockIdx.x * 128 + threadIdx.x;
    float h = 0;
    for (int t = 0; t < T; t++) {
        h = fmaf(a[t * n + c], h, x[t * n + c]);
        y[t * n + c] = h;
    }
}
