import numpy as np
from workload import Launch, Out


def ballot(holds: np.ndarray) -> np.ndarray:
    return (holds.astype(np.uint32) << np.arange(32, dtype=np.uint32)).sum(axis=1, keepdims=True, dtype=np.uint32)


def make(rng: np.random.Generator, big: bool) -> Launch:
    x, other = rng.integers(0, 1 << 32, (2, 4096 if big else 6, 32), np.uint32)
    enters, stays = (x % 3 == 0) | (other % 2 == 0), x & 32 == 0
    trips = np.sum([(trip < x % 4) * ballot((trip < x % 4) & (x & 16 != 0)) for trip in range(3)], axis=0)
    seen = np.stack([enters * ballot(enters), trips, x[:, np.arange(32) ^ 5], stays * ballot(stays)], axis=-1)
    return Launch([x, other, Out(seen.astype(np.uint32))], (x.size,), (64,))
