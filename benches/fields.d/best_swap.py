import numpy as np
from workload import Launch, Out, round_up


def make(rng: np.random.Generator, big: bool) -> Launch:
    n = 2_501 if big else 70
    cities, tour = rng.random((n, 2), np.float32), rng.permutation(n).astype(np.int32)
    start = cities[tour, 0] + 1j * cities[tour, 1]
    end = np.roll(start, -1)
    legs = abs(end - start)
    saved = legs + legs[:, None] - abs(start - start[:, None]) - abs(end - end[:, None])
    savings = Out(np.triu(saved, 2).max(1), atol=1e-5)
    return Launch([cities, tour, savings, np.int32(n)], (round_up(n, 64),), (64,))
