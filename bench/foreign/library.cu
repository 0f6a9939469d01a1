// Runs three algorithms of CUB on 32 million items. The kernels are theirs.
#include <cub/cub.cuh>
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/tabulate.h>

struct Scramble {
    __device__ unsigned operator()(unsigned i) const {
        i = (i ^ i >> 16) * 0x45d9f3b;
        return (i ^ i >> 16) * 0x45d9f3b;
    }
};

struct SegmentStart {
    __device__ int operator()(int segment) const {
        return segment * 8192;
    }
};

// CUB is called once for the size of its scratch memory, and then to run.
template <typename Algorithm> static void run(Algorithm algorithm) {
    size_t bytes = 0;
    algorithm(nullptr, bytes);
    thrust::device_vector<char> scratch(bytes);
    for (int i = 0; i < 10; i++)
        algorithm(scratch.data().get(), bytes);
}

int main() {
    const int count = 32 << 20, segments = count / 8192;
    thrust::device_vector<unsigned> input(count), output(count);
    thrust::device_vector<int> starts(segments + 1);
    thrust::tabulate(input.begin(), input.end(), Scramble());
    thrust::tabulate(starts.begin(), starts.end(), SegmentStart());
    unsigned *in = input.data().get(), *out = output.data().get();
    int *offsets = starts.data().get();
    run([&](void *scratch, size_t &bytes) {
        cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, count);
    });
    run([&](void *scratch, size_t &bytes) {
        cub::DeviceSegmentedReduce::Max(scratch, bytes, in, out, segments, offsets, offsets + 1);
    });
    run([&](void *scratch, size_t &bytes) {
        cub::DeviceMergeSort::SortKeysCopy(scratch, bytes, in, out, count,
                                           cuda::std::less<unsigned>());
    });
    return cudaDeviceSynchronize() != cudaSuccess;
}
