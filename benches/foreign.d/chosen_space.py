import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    numbers, ids = rng.integers(0, 1000, 64, np.int32), np.arange(64)
    tiles = numbers.reshape(-1, 16)[:, :3].sum(axis=1).repeat(16)
    expected = np.choose(ids % 3, [3 * numbers + 3, tiles, numbers[:3].sum()])
    return Launch([numbers, Out(expected.astype(np.int32))], (64,), (16,), "-cl-std=CL3.0")
