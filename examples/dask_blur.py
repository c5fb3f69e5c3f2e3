"""Blurs an array that may be larger than one machine, a block at a time, with Dask and PyOpenCL.

    python dask_blur.py                       on worker processes of this machine
    python dask_blur.py tcp://scheduler:8786  on a cluster, whose workers have Lanewright and PyOpenCL

A block's result depends only on its input. So if a worker dies, Dask runs its blocks again on another.
"""

from __future__ import annotations

import sys

import dask.array as da
import numpy as np
import numpy.typing as npt
from dask.distributed import Client

SOURCE = """
kernel void blur(global const float *in, global float *out, int radius) {
    int x = get_global_id(0), width = get_global_size(0);
    int y = get_global_id(1), height = get_global_size(1);
    float sum = 0;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            sum += in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
    out[y * width + x] = sum / ((2 * radius + 1) * (2 * radius + 1));
}
"""


def blur_block(block: npt.NDArray[np.float32], radius: int) -> npt.NDArray[np.float32]:
    """Runs on a worker. A build takes milliseconds, so no state needs to live there between blocks."""
    import pyopencl as cl

    (platform,) = (platform for platform in cl.get_platforms() if platform.name == "Lanewright")
    context = cl.Context(platform.get_devices()[:1])
    queue, kernel = cl.CommandQueue(context), cl.Program(context, SOURCE).build().blur
    result = np.empty(block.shape, np.float32)
    # On the CPU, the kernel works in the arrays' own memory, and the last copy only waits.
    source = cl.Buffer(context, cl.mem_flags.READ_ONLY | cl.mem_flags.USE_HOST_PTR, hostbuf=np.ascontiguousarray(block))
    target = cl.Buffer(context, cl.mem_flags.WRITE_ONLY | cl.mem_flags.USE_HOST_PTR, hostbuf=result)
    kernel(queue, block.shape[::-1], None, source, target, np.int32(radius))
    cl.enqueue_copy(queue, result, target)
    return result


def blur(image: da.Array, radius: int) -> da.Array:
    """Each block comes with a rim of its neighbours' pixels, which Dask trims from the result."""
    meta = np.empty((0, 0), np.float32)
    blurred: da.Array = da.map_overlap(
        blur_block, image.astype(np.float32), depth=radius, boundary="none", meta=meta, radius=radius
    )
    return blurred


def main() -> None:
    with Client(sys.argv[1] if len(sys.argv) > 1 else None):
        image = da.random.default_rng(1).random((8192, 8192), chunks=2048, dtype=np.float32)
        before, after = da.compute(image.std(), blur(image, radius=3).std())
        print(f"the standard deviation falls from {before:.3f} to {after:.3f}")


if __name__ == "__main__":
    main()
