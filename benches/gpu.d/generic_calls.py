import numpy as np
from workload import Launch, Local, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    lid = np.arange(1 << 16 if big else 128) % 64
    far = 63 - lid
    expected = (lid + 1000) + 322 + (lid + (lid % 8) ** 2) + (far + 9) + (far + far % 2)
    return Launch([Out(expected.astype(np.int32)), Local(256), np.int32(3)], (lid.size,), (64,), "-cl-std=CL3.0")
