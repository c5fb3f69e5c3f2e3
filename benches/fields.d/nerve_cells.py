import numpy as np
from workload import Launch, Out


def rate(x: np.ndarray) -> np.ndarray:
    return x / np.expm1(x)


def make(rng: np.random.Generator, big: bool) -> Launch:
    cells, steps, dt = 30_000 if big else 100, 50, 0.01
    before = rng.uniform([-5, 0.04, 0.55, 0.3], [5, 0.06, 0.65, 0.35], (cells, 4)).astype(np.float32)
    current = rng.uniform(0, 20, cells).astype(np.float32)
    v, m, h, n = before.T.astype(np.float64)
    for _ in range(steps):
        flow = 120 * m**3 * h * (v - 115) + 36 * n**4 * (v + 12) + 0.3 * (v - 10.6)
        m = m + dt * (rate(2.5 - v / 10) * (1 - m) - 4 * np.exp(-v / 18) * m)
        h = h + dt * (0.07 * np.exp(-v / 20) * (1 - h) - h / (np.exp(3 - v / 10) + 1))
        n = n + dt * (0.1 * rate(1 - v / 10) * (1 - n) - 0.125 * np.exp(-v / 80) * n)
        v = v + dt * (current - flow)
    after = Out(np.stack([v, m, h, n], 1).astype(np.float32), rtol=1e-4, atol=1e-4)
    return Launch([before, current, after, np.int32(steps), np.float32(dt)], (cells,))
