// ELL SpMV, thread per row, per-row lengths 16..48, banded random columns.
extern "C" __global__ void k(float *__restrict__ y, const int *__restrict__ len,
                             const int *__restrict__ col, const float *__restrict__ val,
                             const float *__restrict__ x, int n) {
    int r = blockIdx.x * 256 + threadIdx.x, m = len[r];
    float s = 0;
    for (int j = 0; j < m; j++)
        s = fmaf(val[j * n + r], x[col[j * n + r]], s);
    y[r] = s;
}
