import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    n = 1 << 18 if big else 256
    distances = rng.random(n, np.float32) * 9
    return Launch([distances, Out((1 + distances) ** -2.2, rtol=1e-3), np.float32(-2.2)], (n,), (64,))
