import zlib
from itertools import pairwise

import numpy as np
from workload import Launch, Out, round_up


def make(rng: np.random.Generator, big: bool) -> Launch:
    n = 20_001 if big else 70
    start = np.concatenate([[0], rng.integers(64, 400, n).cumsum()]).astype(np.int32)
    data = rng.bytes(start[-1])
    table = np.array([zlib.crc32(bytes([byte])) ^ zlib.crc32(b"\0") for byte in range(256)], np.uint32)
    crcs = Out(np.array([zlib.crc32(data[first:end]) for first, end in pairwise(start)], np.uint32))
    return Launch([np.frombuffer(data, np.uint8).copy(), start, table, crcs, np.int32(n)], (round_up(n, 64),), (64,))
