import numpy as np
from workload import Launch, Out


def lattice(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    h = x.astype(np.uint32) * np.uint32(374761393) + y.astype(np.uint32) * np.uint32(668265263)
    return ((h ^ h >> 13) * np.uint32(1274126177) >> 8) / 2**24


def make(rng: np.random.Generator, big: bool) -> Launch:
    size, octaves = 1024 if big else 16, 7
    heights = np.zeros((size, size))
    for octave in range(octaves):
        within, (y, x) = np.modf(np.indices((size, size)) / 256 * 2**octave)
        v, u = within**2 * (3 - 2 * within)
        near, far = ((1 - u) * lattice(x, row) + u * lattice(x + 1, row) for row in (y, y + 1))
        heights += ((1 - v) * near + v * far) / 2 ** (octave + 1)
    return Launch([Out(heights.astype(np.float32), atol=1e-5), np.int32(octaves)], (size, size))
