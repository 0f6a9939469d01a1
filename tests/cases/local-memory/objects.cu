// Kernels with several local objects each.
#include <cstdio>

__device__ __noinline__ void stir(int *cells, int with) { cells[with & 3] += cells[0]; }

extern "C" __global__ void printing(float *out, const int *index, int n) {
    float sums[16] = {};
    for (int i = 0; i < n; i++)
        sums[index[i]] += out[i];
    if (n == 77)
        printf("%d %f\n", n, sums[3]);
    out[threadIdx.x] = sums[index[threadIdx.x]];
}

extern "C" __global__ void lending(int *out, const int *index, int n) {
    int kept[8] = {}, lent[4] = {n, 1, 2, 3};
    for (int i = 0; i < n; i++)
        kept[index[i]] += i;
    stir(lent, n);
    out[threadIdx.x] = kept[index[threadIdx.x]] + lent[1];
}

extern "C" __global__ void choosing(int *out, const int *index, int n) {
    int first[8] = {}, second[8] = {};
    first[index[0]] = second[index[1]] = n;
    stir(n > 3 ? first : second, n);
    out[threadIdx.x] = first[index[2]] + second[index[3]];
}

extern "C" __global__ void crowded(int *out, const int *index, int n) {
    int seldom[40] = {}, often[32] = {};
    seldom[index[0]] = n;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++)
            often[index[j]] += i;
    out[threadIdx.x] = seldom[index[1]] + often[index[2]];
}
