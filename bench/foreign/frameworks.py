"""`frameworks.py NAME` has CuPy or PyTorch's Inductor generate a kernel, and runs it."""

import sys


def median_filter() -> None:
    import cupy
    from cupyx.scipy import ndimage

    ndimage.median_filter(cupy.random.rand(2048, 2048, dtype=cupy.float32), size=5).get()


def correlate() -> None:
    import cupy
    from cupyx.scipy import ndimage

    image = cupy.random.rand(2048, 2048, dtype=cupy.float32)
    ndimage.correlate(image, cupy.random.rand(9, 9, dtype=cupy.float32)).get()


def softmax() -> None:
    import torch

    torch.compile(torch.softmax)(torch.rand(512, 65536, device="cuda"), 1).cpu()


{"median": median_filter, "correlate": correlate, "softmax": softmax}[sys.argv[1]]()
