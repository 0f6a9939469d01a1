// An exponential moving average, one thread for each of n channels. With few channels the GPU has
// too few warps to hide memory latency, so speed depends on the loads that a thread has in flight.
extern "C" __global__ void k(float *y, const float *x, int n, int steps) {
    int channel = blockIdx.x * blockDim.x + threadIdx.x;
    float average = 0;
    for (int t = 0; t < steps; t++) {
        average += 0.1f * (x[t * n + channel] - average);
        y[t * n + channel] = average;
    }
}
