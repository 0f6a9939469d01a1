"""`frameworks.py NAME` runs a kernel called `shift` from CuPy or from Triton, and prints a sum."""

import sys

SOURCE = """\
extern "C" __global__ void shift(double *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] += 3.0 * sin(out[i]);
}
"""


def with_cupy():
    import cupy

    values = cupy.arange(4096, dtype=cupy.float64)
    cupy.RawKernel(SOURCE, "shift")((32,), (128,), (values,))
    return values.get().sum()


def with_triton():
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def shift(out, size: tl.constexpr):
        at = out + tl.program_id(0) * size + tl.arange(0, size)
        tl.store(at, tl.load(at) + 3.0)

    # Several tensors share a block of PyTorch's pool, and one is freed again.
    tensors = [torch.arange(1 << n, device="cuda", dtype=torch.float32) for n in (10, 12, 24, 23)]
    del tensors[2]
    shift[(8,)](tensors[1], 512)
    return sum(tensor.cpu().double().sum().item() for tensor in tensors)


print("sum", with_cupy() if sys.argv[1] == "cupy" else with_triton())
