"""Two Triton kernels as people write them: a tiled product, and a rotary embedding."""

from typing import Any

import torch
import triton
import triton.language as tl


@triton.jit  # type: ignore[misc]
def tiled_product(
    a: tl.tensor, b: tl.tensor, c: tl.tensor, n: tl.tensor, TILE: tl.constexpr
) -> None:
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    depths = tl.arange(0, 64)
    total = tl.zeros((TILE, TILE), tl.float32)
    for k in range(0, n, 64):
        left = tl.load(a + rows[:, None] * n + (k + depths)[None, :])
        right = tl.load(b + (k + depths)[:, None] * n + columns[None, :])
        total = tl.dot(left, right, total)
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.bfloat16))


@triton.jit  # type: ignore[misc]
def rotary_embedding(
    x: tl.tensor,
    cosines: tl.tensor,
    sines: tl.tensor,
    out: tl.tensor,
    heads: tl.tensor,
    HALF: tl.constexpr,
) -> None:
    token = tl.program_id(0)
    lanes = tl.arange(0, HALF)
    cosine = tl.load(cosines + token * HALF + lanes)
    sine = tl.load(sines + token * HALF + lanes)
    for head in range(heads):
        places = (token * heads + head) * 2 * HALF + lanes
        first = tl.load(x + places).to(tl.float32)
        second = tl.load(x + places + HALF).to(tl.float32)
        tl.store(out + places, first * cosine - second * sine)
        tl.store(out + places + HALF, second * cosine + first * sine)


def multiply(a: Any, b: Any) -> Any:
    n = len(a)
    c = torch.empty_like(a)
    tiled_product[n // 128, n // 128](a, b, c, n, TILE=128, num_warps=8)
    return c


def rotate(x: Any, cosines: Any, sines: Any) -> Any:
    tokens, heads, width = x.shape
    out = torch.empty_like(x)
    rotary_embedding[(tokens,)](x, cosines, sines, out, heads, HALF=width // 2, num_warps=2)
    return out
