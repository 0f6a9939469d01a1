"""Runs a Triton kernel on a tensor from PyTorch's pool, and prints a sum."""

import torch
import triton
import triton.language as tl


@triton.jit
def shift(out, size: tl.constexpr):
    at = out + tl.program_id(0) * size + tl.arange(0, size)
    tl.store(at, tl.load(at) + 3.0)


# Several tensors share a block of the pool, and one is freed again.
tensors = [torch.arange(1 << n, device="cuda", dtype=torch.float32) for n in (10, 12, 24, 23)]
del tensors[2]
shift[(8,)](tensors[1], 512)
print("sum", sum(tensor.cpu().double().sum().item() for tensor in tensors))
