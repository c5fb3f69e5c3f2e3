import re

import numpy as np
from workload import Launch, Out, round_up


def make(rng: np.random.Generator, big: bool) -> Launch:
    length = 1_000_003 if big else 200
    text = rng.integers(ord("a"), ord("u"), length, np.uint8)
    words = [text[9 * word :][: rng.integers(3, 9)] for word in range(12)]
    counts = np.array([len(re.findall(b"(?=%s)" % word.tobytes(), text.tobytes())) for word in words], np.int32)
    start = np.cumsum([0, *map(len, words)], dtype=np.int32)
    args = [text, np.concatenate(words), start, Out(counts, np.zeros_like(counts)), np.int32(length), np.int32(12)]
    return Launch(args, (round_up(length, 256),), (256,))
