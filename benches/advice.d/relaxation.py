import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    n = 1 << 17 if big else 256
    start = rng.random(n, np.float32)
    x = start.astype(np.float64)
    for _ in range(200):
        x = 0.9 * x * (1.1 - x) + 0.2
    return Launch([start, Out(x.astype(np.float32), rtol=1e-4)], (n,), (64,))
