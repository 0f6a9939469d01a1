// `many-launches N` launches a tiny kernel N times, and prints the microseconds that the host spent
// on each.
#include <chrono>
#include <cstdio>
#include <cstdlib>

extern "C" __global__ void tiny(int *out) {
    if (out)
        out[blockIdx.x] = 1;
}

// In short bursts, so that the queue never fills and the GPU's pace does not count.
int main(int, char **argv) {
    const int count = atoi(argv[1]), burst = 200, blocks = 1001; // enough to be coarsened
    std::chrono::duration<double, std::micro> spent{};
    tiny<<<blocks, 32>>>(nullptr);
    for (int done = 0; done < count; done += burst) {
        cudaDeviceSynchronize();
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < burst; i++)
            tiny<<<blocks, 32>>>(nullptr);
        spent += std::chrono::steady_clock::now() - start;
    }
    printf("%.3f\n", count ? spent.count() / count : 0);
    return cudaDeviceSynchronize();
}
