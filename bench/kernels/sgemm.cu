// 128x128x8 block tile, 8x8 per thread, single-buffered.
extern "C" __global__ void k(float *__restrict__ C, const float *__restrict__ A,
                             const float *__restrict__ B, int n) {
    __shared__ __align__(16) float As[8][128], Bs[8][128];
    int t = threadIdx.x, tx = t % 16 * 4, ty = t / 16 * 4;
    A += (blockIdx.y * 128 + t / 2) * n + t % 2 * 4;
    B += t / 32 * n + blockIdx.x * 128 + t % 32 * 4;
    float c[8][8] = {};
    for (int k0 = 0; k0 < n; k0 += 8, A += 8, B += 8 * n) {
        float4 a = *(const float4 *)A;
        int r = t % 2 * 4;
        As[r][t / 2] = a.x;
        As[r + 1][t / 2] = a.y;
        As[r + 2][t / 2] = a.z;
        As[r + 3][t / 2] = a.w;
        *(float4 *)&Bs[t / 32][t % 32 * 4] = *(const float4 *)B;
        __syncthreads();
#pragma unroll
        for (int kk = 0; kk < 8; kk++)
#pragma unroll
            for (int i = 0; i < 8; i++)
#pragma unroll
                for (int j = 0; j < 8; j++)
                    c[i][j] = fmaf(As[kk][ty + i % 4 + i / 4 * 64], Bs[kk][tx + j % 4 + j / 4 * 64],
                                   c[i][j]);
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
#pragma unroll
        for (int j = 0; j < 8; j++)
            C[(blockIdx.y * 128 + ty + i % 4 + i / 4 * 64) * n + blockIdx.x * 128 + tx + j % 4 +
              j / 4 * 64] = c[i][j];
}
