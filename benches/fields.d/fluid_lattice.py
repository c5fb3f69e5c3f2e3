import numpy as np
from workload import Launch, Out

DX = np.array([0, 1, 0, -1, 0, 1, -1, -1, 1]).reshape(9, 1, 1)
DY = np.array([0, 0, 1, 0, -1, 1, 1, -1, -1]).reshape(9, 1, 1)
WEIGHT = np.array([4 / 9, *[1 / 9] * 4, *[1 / 36] * 4]).reshape(9, 1, 1)
OPPOSITE = [0, 3, 4, 1, 2, 7, 8, 5, 6]


def make(rng: np.random.Generator, big: bool) -> Launch:
    width, height = (640, 400) if big else (32, 8)
    now = (WEIGHT * rng.uniform(0.9, 1.1, (9, height, width))).astype(np.float32)
    rows, columns = np.mgrid[:height, :width]
    solid = (np.hypot(columns - width / 4, rows - height / 2) < height / 6).astype(np.uint8)
    f = np.stack([np.roll(now[q], (DY.flat[q], DX.flat[q]), (0, 1)) for q in range(9)])
    density = f.sum(0)
    ux, uy = (DX * f).sum(0) / density, (DY * f).sum(0) / density
    along = 3 * (DX * ux + DY * uy)
    balanced = WEIGHT * density * (1 + along + along**2 / 2 - 1.5 * (ux**2 + uy**2))
    after = Out(np.where(solid, f[OPPOSITE], f + 1.2 * (balanced - f)).astype(np.float32), rtol=1e-4)
    return Launch([now, solid, after, np.int32(width), np.int32(height), np.float32(1.2)], (width, height), (32, 4))
