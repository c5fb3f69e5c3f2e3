import numpy as np
from workload import Launch, Out

EDGES = [np.nan, np.inf, -np.inf, 2.0**31, -(2.0**31), 2.0**32, -0.5, 0.5, 1.5, 2.5, 65519.9, 65520.0, 3e-8, 1e-40]


def make(rng: np.random.Generator, big: bool) -> Launch:
    size = 1 << 16 if big else 256
    x = (rng.standard_normal(size) * 2.0 ** rng.integers(-30, 40, size)).astype(np.float32)
    x[: len(EDGES)] = EDGES
    n = rng.integers(-(1 << 31), 1 << 31, size)
    n[:3] = [0, -1, -(1 << 31)]
    whole, dividend, divisor = np.nan_to_num(x.astype(np.float64)), n.astype(np.int8), (n >> 8 | 1).astype(np.int8)
    with np.errstate(over="ignore"):
        half = np.where(np.isnan(x), 0, x.astype(np.float16).view(np.uint16))
    bits = n.astype(np.uint32)
    columns = [
        np.clip(np.trunc(whole), -(2.0**31), 2.0**31 - 1),
        np.clip(np.rint(whole), 0, 2.0**32 - 1),
        half,
        np.fmin(x, np.float32(1.5)).view(np.int32),
        n >> (n >> 8 & 31),
        np.trunc(dividend / divisor),
        n * 0x7654321 >> 32,
        32 - np.frexp(bits)[1] + 64 * np.bitwise_count(bits).astype(np.int64),
    ]
    expected = np.stack([column.astype(np.int64) for column in columns], axis=-1).astype(np.int32)
    return Launch([x, n.astype(np.int32), Out(expected)], (size,), (64,))
