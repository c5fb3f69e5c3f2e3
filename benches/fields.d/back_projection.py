import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    size, angles = (320, 120) if big else (16, 5)
    bins = size + size // 4
    sinogram = rng.random((angles, bins), np.float32)
    # No step at the detector's ends, so that a rounding there changes little.
    sinogram[:, [0, -1]] = 0
    turn = np.linspace(0, np.pi, angles, endpoint=False)
    directions = np.stack([np.cos(turn), np.sin(turn)], 1).astype(np.float32)
    y, x = np.mgrid[:size, :size] - size / 2
    views = (
        np.interp(x * c + y * s + bins / 2, np.arange(bins), row)
        for (c, s), row in zip(directions, sinogram, strict=True)
    )
    image = Out((sum(views, np.zeros((size, size))) / angles).astype(np.float32), atol=1e-4)
    return Launch(
        [sinogram, directions, image, np.int32(size), np.int32(angles), np.int32(bins)], (size, size), (16, 16)
    )
