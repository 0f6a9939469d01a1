// `heap LIMIT BYTES` sizes the device heap after a first launch, writes to a block of it, and
// prints the result and the largest block that is then left.
#include <cstdio>
#include <cstdlib>

struct State {
    float *block, before, inside;
    size_t left;
};

extern "C" __global__ void before(State *state) {
    state->before = state->before * 3 + 1;
}

extern "C" __global__ void take(State *state, size_t bytes) {
    state->block = (float *)malloc(bytes);
    *state->block = 1;
}

extern "C" __global__ void inside(State *state) {
    *state->block *= 3;
}

extern "C" __global__ void finish(State *state, size_t limit) {
    state->inside = *state->block;
    for (state->left = limit; state->left && !malloc(state->left);)
        state->left -= limit / 100;
}

int main(int, char **argv) {
    State *state, result = {nullptr, 1};
    size_t limit = atoll(argv[1]);
    if (cudaMalloc(&state, sizeof result) ||
        cudaMemcpy(state, &result, sizeof result, cudaMemcpyHostToDevice))
        return 1;
    before<<<1, 1>>>(state);
    if (cudaDeviceSetLimit(cudaLimitMallocHeapSize, limit))
        return 2;
    take<<<1, 1>>>(state, atoll(argv[2]));
    inside<<<1, 1>>>(state);
    finish<<<1, 1>>>(state, limit);
    if (cudaMemcpy(&result, state, sizeof result, cudaMemcpyDeviceToHost))
        return 3;
    printf("%g %g %zu\n", result.before, result.inside, result.left);
}
