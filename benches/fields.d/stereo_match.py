import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from workload import Launch, Out


def make(rng: np.random.Generator, big: bool) -> Launch:
    width, height, shifts = (640, 240, 24) if big else (32, 8, 6)
    left, right = rng.integers(0, 256, (2, height, width), np.uint8)
    differences = (abs(left.astype(np.int32) - np.roll(right, shift, 1)) for shift in range(shifts))
    costs = [sliding_window_view(difference, (5, 5)).sum((2, 3)) for difference in differences]
    disparity = np.zeros_like(left)
    disparity[2:-2, shifts + 2 : -2] = np.argmin(costs, 0)[:, shifts:]
    return Launch([left, right, Out(disparity), *np.array([width, height, shifts], np.int32)], (width, height), (16, 8))
