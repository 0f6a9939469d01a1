"""`frameworks.py torch cupy` runs everyday work whose kernels those libraries generate.

One process runs it all, since importing them takes longer than the work.
"""

import os
import sys
from typing import Any

REPEATS = 10


def run_torch() -> None:
    # Starting Inductor's pool of compilers would take longer than they save.
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    import torch
    import triton_kernels
    from torch.nn import functional

    def layers(hidden: Any, bias: Any, x: Any, skip: Any, weight: Any, logits: Any) -> Any:
        return (
            functional.gelu(hidden + bias),
            functional.layer_norm(x + skip, weight.shape, weight, weight),
            torch.softmax(logits, 1),
        )

    def normal(*shape: int) -> Any:
        return torch.randn(shape, device="cuda", dtype=torch.bfloat16)

    torch.manual_seed(0)
    tensors = [normal(8192, 4096), normal(4096), normal(16384, 1024), normal(16384, 1024)]
    tensors += [normal(1024), normal(1024, 32000).float()]
    a, b, queries = normal(2048, 2048), normal(2048, 2048), normal(4096, 32, 128)
    angles = normal(4096, 64).float()
    cosines, sines = angles.cos(), angles.sin()
    compiled = torch.compile(layers)
    for _ in range(REPEATS):
        compiled(*tensors)
        triton_kernels.multiply(a, b)
        triton_kernels.rotate(queries, cosines, sines)
    torch.cuda.synchronize()


def run_cupy() -> None:
    import cupy
    import numpy
    from cupyx.scipy import ndimage

    haversine = cupy.ElementwiseKernel(
        "float32 lat, float32 lon, float32 to_lat, float32 to_lon",
        "float32 km",
        """float a = sinf((to_lat - lat) / 2), b = sinf((to_lon - lon) / 2);
        km = 12742 * asinf(sqrtf(a * a + cosf(lat) * cosf(to_lat) * b * b));""",
        "haversine",
    )
    random = numpy.random.default_rng(0)
    image = cupy.asarray(random.random((2048, 2048), dtype=numpy.float32))
    weights = cupy.asarray(random.random((9, 9), dtype=numpy.float32))
    places = cupy.asarray(random.random((2, 4096), dtype=numpy.float32))
    for _ in range(REPEATS):
        ndimage.median_filter(image, size=5)
        ndimage.correlate(image, weights)
        haversine(places[0, :, None], places[1, :, None], places[0], places[1])
    cupy.cuda.Device().synchronize()


for library in sys.argv[1:]:
    {"torch": run_torch, "cupy": run_cupy}[library]()
