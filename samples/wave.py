"""A kernel that exists only at run time: CuPy compiles it with NVRTC."""

import cupy

SOURCE = """\
extern "C" __global__ void wave(double *x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    x[i] += 3.0 * sin(x[i]);
}
"""

values = cupy.arange(4096, dtype=cupy.float64)
cupy.RawKernel(SOURCE, "wave")((32,), (128,), (values,))
print("sum", values.get().sum())
