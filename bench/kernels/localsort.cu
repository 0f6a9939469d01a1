// Per-thread insertion sort of 16 values in a dynamically indexed local array.
extern "C" __global__ void k(float *__restrict__ out, const float *__restrict__ in, int n, int m) {
    int i = blockIdx.x * 256 + threadIdx.x;
    float a[16];
    for (int e = 0; e < m; e++) {
        float v = in[e * n + i];
        int j = e;
        for (; j > 0 && a[j - 1] > v; j--)
            a[j] = a[j - 1];
        a[j] = v;
    }
    out[i] = a[m / 4] + a[m / 2] + a[3 * m / 4];
}
