import numpy as np
from workload import Launch, Out, round_up


def star(rng: np.random.Generator) -> np.ndarray:
    turn = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(12, 60)))
    outline = np.stack([np.cos(turn), np.sin(turn)], 1) * rng.uniform(0.08, 0.2, (len(turn), 1))
    return (outline + rng.random(2)).astype(np.float32)


def make(rng: np.random.Generator, big: bool) -> Launch:
    n = 150_001 if big else 100
    points, polygons = rng.random((n, 2), np.float32), [star(rng) for _ in range(20)]
    x, y = points.T
    owner = np.full(n, -1, np.int32)
    for index, polygon in enumerate(polygons):
        inside = np.zeros(n, bool)
        for (ax, ay), (bx, by) in zip(polygon, np.roll(polygon, 1, 0), strict=True):
            inside ^= ((ay > y) != (by > y)) & (x < (bx - ax) * (y - ay) / (by - ay) + ax)
        owner[inside & (owner < 0)] = index
    boxes = np.array([[*polygon.min(0), *polygon.max(0)] for polygon in polygons])
    first = np.cumsum([0, *map(len, polygons)], dtype=np.int32)
    args = [
        points,
        boxes,
        first,
        np.concatenate(polygons),
        Out(owner, slack=1e-4),
        np.int32(n),
        np.int32(len(polygons)),
    ]
    return Launch(args, (round_up(n, 64),), (64,))
