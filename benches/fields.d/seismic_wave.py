import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    size = 1024 if big else 32
    now, speed, before = rng.random((3, size + 8, size + 8), np.float32)
    weights = np.array([-205 / 72, 8 / 5, -1 / 5, 8 / 315, -1 / 560], np.float32)
    curvature = sum(weights[abs(k)] * np.roll(now, k, axis) for k in range(-4, 5) for axis in (0, 1))
    after = before.copy()
    after[4:-4, 4:-4] = (2 * now - before + speed * curvature)[4:-4, 4:-4]
    return Launch([now, speed, weights, Out(after, before, atol=1e-5), np.int32(size + 8)], (size, size), (16, 16))
