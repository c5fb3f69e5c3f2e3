import numpy as np
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    width, height = (2560, 1440) if big else (32, 8)
    luma = rng.integers(0, 256, (height, width), np.uint8)
    chroma = rng.integers(0, 256, (height // 2, width // 2, 2), np.uint8)
    colour = (chroma.astype(np.int32) - 128).repeat(2, 0).repeat(2, 1) @ np.array([[0, -100, 516], [409, -208, 0]])
    pixels = np.full((height, width, 4), 255, np.uint8)
    pixels[..., :3] = np.clip((298 * (luma[..., None].astype(np.int32) - 16) + 128 + colour) >> 8, 0, 255)
    return Launch([luma, chroma, Out(pixels), np.int32(width)], (width, height))
