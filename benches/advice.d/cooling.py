import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    n = 1 << 17 if big else 256
    masses = 50 + 50 * rng.random(n, np.float32)
    return Launch([masses, Out(20 + 80 * (1 - 1 / masses) ** 100, rtol=1e-4)], (n,), (64,))
