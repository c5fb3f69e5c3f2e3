import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    count, first = 64_000 if big else 100, 3_000_000_001
    passes = np.array([pow(2, n - 1, n) == 1 for n in range(first, first + 2 * count, 2)], np.uint8)
    return Launch([Out(passes), np.uint32(first)], (count,))
