import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    size, beta, seed = 2048 if big else 32, 0.44, 12345
    spins = rng.choice(np.array([-1, 1], np.int8), (size, size))
    bits = np.arange(seed, seed + size * size, dtype=np.uint32).reshape(size, size)
    for _ in range(2):
        bits = (bits ^ bits >> 16) * np.uint32(0x45D9F3B)
    chance = ((bits ^ bits >> 16) >> 8) / 2**24
    field = sum(np.roll(spins, step, axis) for step in (-1, 1) for axis in (0, 1))
    flips = (np.indices(spins.shape).sum(0) % 2 == 1) & (chance < np.exp(-2 * beta * spins * field))
    after = Out(np.where(flips, -spins, spins), spins, slack=1e-6)
    return Launch([after, np.int32(size), np.int32(1), np.float32(beta), np.uint32(seed)], (size // 2, size), (16, 8))
