import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    width, height = (1920, 1080) if big else (16, 16)
    pixels = rng.integers(0, 256, (height, width), np.uint8)
    frequency, position = np.mgrid[:8, :8]
    basis = (np.cos((2 * position + 1) * frequency * np.pi / 16) * np.where(frequency, 0.5, 0.125**0.5)).astype(
        np.float32
    )
    steps = (4.3 + 3 * (frequency + position)).astype(np.float32)
    blocks = (pixels - 128.0).reshape(height // 8, 8, width // 8, 8).transpose(0, 2, 1, 3)
    levels = np.rint(basis @ blocks @ basis.T / steps).transpose(0, 2, 1, 3).astype(np.int16, order="C")
    return Launch([pixels, basis, steps, Out(levels, slack=1e-4)], (width, height), (8, 8))
