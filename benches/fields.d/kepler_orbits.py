import numpy as np
from workload import Launch, Out, round_up


def make(rng: np.random.Generator, big: bool) -> Launch:
    n, time = 200_001 if big else 100, 37.5
    axis, e, anomaly = rng.uniform(1, 5, n), rng.uniform(0, 0.95, n), rng.uniform(0, 2 * np.pi, n)
    motion = axis**-1.5
    mean, eccentric = (anomaly + motion * time) % (2 * np.pi), np.full(n, np.pi)
    for _ in range(30):
        eccentric -= (eccentric - e * np.sin(eccentric) - mean) / (1 - e * np.cos(eccentric))
    positions = np.stack([axis * (np.cos(eccentric) - e), axis * np.sqrt(1 - e * e) * np.sin(eccentric)], 1)
    args = [np.stack([axis, e, anomaly, motion], 1), Out(positions, atol=1e-10), np.int32(n), np.float64(time)]
    return Launch(args, (round_up(n, 64),), (64,))
