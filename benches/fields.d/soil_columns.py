import numpy as np
from workload import Launch, Out, round_up


def make(rng: np.random.Generator, big: bool) -> Launch:
    columns, levels = 20_001 if big else 70, 40
    k, after = rng.uniform(0.1, 1, (levels, columns)), rng.uniform(270, 300, (levels, columns))
    padded = np.pad(after, ((1, 1), (0, 0)))
    before = (1 + 2 * k) * after - k * (padded[:-2] + padded[2:])
    args = [k, before, Out(after, rtol=1e-12), np.int32(columns), np.int32(levels)]
    return Launch(args, (round_up(columns, 64),), (64,))
