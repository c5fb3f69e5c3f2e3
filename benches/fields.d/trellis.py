import numpy as np
from workload import Launch, Out, round_up


def make(rng: np.random.Generator, big: bool) -> Launch:
    n, steps = 10_001 if big else 70, 200 if big else 9
    soft = rng.integers(-100, 100, (n, steps, 2), np.int8)
    bits = np.arange(32)
    signs = np.array([1 - 2 * (np.bitwise_count(bits & taps).astype(np.int32) & 1) for taps in (0o23, 0o35)])
    cost = np.tile(np.array([0, *[10_000] * 15], np.int32), (n, 1))
    for step in range(steps):
        cost = (cost[:, bits >> 1] + soft[:, step] @ signs).reshape(n, 2, 16).min(1)
    return Launch([soft, Out(cost[:, 0].copy()), np.int32(n), np.int32(steps)], (round_up(n, 64),), (64,))
