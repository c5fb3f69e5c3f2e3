import numpy as np
from workload import Launch, Local, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    rows, groups, group, words = (2_000_003, 256, 128, 4096) if big else (700, 2, 128, 16)
    dates, prices = rng.integers(0, 1000, (2, rows), np.int32)
    keys, bloom = rng.integers(0, 1 << 40, rows, np.uint64), rng.integers(0, 1 << 32, words, np.uint32)
    hashes = keys * np.uint64(0x9E3779B97F4A7C15)
    bits = 1 << (hashes >> 59) | 1 << (hashes >> 54 & 31)
    passes = (dates >= 200) & (dates < 700) & (bloom[hashes >> 32 & (words - 1)] & bits == bits)
    totals = Out(np.bincount(np.arange(rows) // group % groups, prices * passes).astype(np.int64))
    scalars = [*np.array([rows, 200, 700], np.int32), np.uint32(words - 1)]
    return Launch([dates, keys, prices, bloom, totals, Local(8 * group), *scalars], (groups * group,), (group,))
