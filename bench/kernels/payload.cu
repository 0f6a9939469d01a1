// Register-bound: 48 values stay live, unused, across a latency-bound tree descent.
extern "C" __global__ void k(float *__restrict__ out, const float *__restrict__ in,
                             const float2 *__restrict__ tree, int n, int steps) {
    int i = blockIdx.x * 128 + threadIdx.x;
    float p[48], key = 0;
#pragma unroll
    for (int j = 0; j < 48; j++) {
        key = fmaf(key, .5f, in[j * n + i]);
        p[j] = key;
    }
    int node = i / 32 & 0xfffff;
    float w = 0;
#pragma unroll 1
    for (int s = 0; s < steps; s++) {
        float2 t = tree[node];
        w = fmaf(t.x, key, w);
        node = int(t.y * 1048575.f);
    }
#pragma unroll
    for (int j = 0; j < 48; j++)
        w = fmaf(w, .25f, p[j] * w * .1f);
    out[i] = w;
}
