import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    n = 256_000 if big else 100
    rest, weights = rng.random((2, n, 4), np.float32)
    joints, matrices = rng.integers(0, 60, (n, 4), np.uint8), rng.random((60, 3, 4), np.float32)
    posed = np.ones((n, 4), np.float32)
    posed[:, :3] = np.einsum("nj,njrc,nc->nr", weights, matrices[joints], rest)
    return Launch([rest, joints, weights, matrices, Out(posed, rtol=1e-5)], (n,))
