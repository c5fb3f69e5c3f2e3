import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    width, height = (1920, 1080) if big else (32, 8)
    noisy = rng.integers(0, 256, (height, width), np.uint8)
    clean = np.median(sliding_window_view(np.pad(noisy, 1, "edge"), (3, 3)), (2, 3)).astype(np.uint8)
    return Launch([noisy, Out(clean), np.int32(width), np.int32(height)], (width, height), (16, 8))
