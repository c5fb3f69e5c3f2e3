import numpy as np
from workload import Launch, Out, round_up


def make(rng: np.random.Generator, big: bool) -> Launch:
    n, up, down, taps = 400_001 if big else 100, 160, 147, 32
    samples = rng.integers(-30_000, 30_000, n + taps, np.int16)
    offsets = np.arange(taps) - taps / 2 - np.arange(up)[:, None] / up
    filters = (np.sinc(offsets) * np.hanning(taps)).astype(np.float32)
    first, phase = np.divmod(np.arange(n) * down, up)
    total = sum(filters[phase, t].astype(np.float64) * samples[first + t] for t in range(taps))
    output = Out(np.clip(np.rint(total), -32768, 32767).astype(np.int16), atol=1)
    return Launch([samples, filters, output, *np.array([n, up, down, taps], np.int32)], (round_up(n, 128),), (128,))
