import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    n, m = (4096 if big else 256), 50
    rows = rng.integers(0, 100, (n, m)).astype(np.float32)
    picks = rng.integers(0, m, m, np.int32)
    return Launch([rows, rows.T.copy(), picks, Out(rows[:, picks].sum(axis=1)), np.int32(n), np.int32(m)], (n,), (64,))
