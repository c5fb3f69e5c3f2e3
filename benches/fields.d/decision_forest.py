import numpy as np
from workload import Launch, Out, round_up


def make(rng: np.random.Generator, big: bool) -> Launch:
    n, features, trees, depth = 40_001 if big else 100, 20, 40, 6
    samples, shape = rng.random((n, features), np.float32), (trees, 1 << depth)
    feature, threshold = rng.integers(0, features, shape, np.int32), rng.random(shape, np.float32)
    leaves = rng.normal(0, 0.2, shape).astype(np.float32)
    node, tree = np.ones((n, trees), np.int64), np.arange(trees)
    for _ in range(depth):
        node = 2 * node + (np.take_along_axis(samples, feature[tree, node], 1) > threshold[tree, node])
    scores = Out(1 / (1 + np.exp(-leaves[tree, node - (1 << depth)].sum(1))), rtol=1e-4)
    splits = np.stack([feature, threshold.view(np.int32)], 2)
    args = [samples, splits, leaves, scores, *np.array([n, features, trees, depth], np.int32)]
    return Launch(args, (round_up(n, 128),), (128,))
