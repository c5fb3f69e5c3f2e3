import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    n = 1 << 14 if big else 256
    values = rng.integers(0, 4, 64 * n, np.int32)
    counts = (values == 2).reshape(-1, 16).sum(axis=0, dtype=np.int32)
    return Launch([values, Out(counts, np.zeros(16, np.int32)), np.int32(n), np.int32(2)], (n,), (64,))
