import numpy as np
from workload import Launch, Out, round_up


def make(rng: np.random.Generator, big: bool) -> Launch:
    n, length = 20_001 if big else 70, 45
    reads, query = rng.integers(0, 4, (n, length), np.uint8), rng.integers(0, 4, length, np.uint8)
    row = np.repeat(np.arange(length + 1, dtype=np.int32)[:, None], n, 1)
    for i in range(length):
        above = row.copy()
        row[0] = i + 1
        for j in range(length):
            row[j + 1] = np.minimum(above[j] + (reads[:, i] != query[j]), np.minimum(above[j + 1], row[j]) + 1)
    return Launch([reads, query, Out(row[length]), np.int32(n), np.int32(length)], (round_up(n, 64),), (64,))
