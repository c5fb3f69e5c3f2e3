import math

import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    size, count = (40, 200) if big else (8, 6)
    spacing, cutoff = 0.5, 6.0
    atoms = rng.uniform([0, 0, 0, -1, 1], [*[size * spacing] * 3, 1, 2], (count, 5)).astype(np.float32)
    grid = spacing * np.indices((size,) * 3)[::-1].reshape(3, -1).T
    potential = np.zeros(len(grid))
    for *centre, charge, radius in atoms:
        r = np.maximum(np.linalg.norm(grid - centre, axis=1), radius)
        near = r < cutoff
        potential[near] += charge * np.vectorize(math.erfc)(3 * r[near] / cutoff) / r[near]
    args = [
        atoms,
        Out(potential.astype(np.float32), atol=1e-4),
        np.int32(count),
        np.float32(spacing),
        np.float32(cutoff),
    ]
    return Launch(args, (size,) * 3, (8, 4, 2))
