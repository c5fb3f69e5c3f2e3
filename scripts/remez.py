"""Minimax polynomials, by the Remez exchange on a fixed grid."""

from collections.abc import Callable
from itertools import groupby

from mpmath import mp, mpf

Curve = Callable[[mpf], mpf]

POINTS_PER_TERM = 24
MOST_EXCHANGES = 50


def minimax(target: Curve, weight: Curve, low: mpf, high: mpf, terms: int) -> tuple[list[mpf], mpf]:
    """The coefficients, lowest first, that minimize the largest `|weight (polynomial - target)|`, and that error."""
    # Chebyshev points crowd the ends as the error's peaks do. An even count of them misses the ends and the middle,
    # where a target may be 0 / 0.
    count = POINTS_PER_TERM * (terms + 1)
    grid = [(low + high) / 2 - (high - low) / 2 * mp.cospi((i + mpf(0.5)) / count) for i in range(count)]
    values = [target(x) for x in grid]
    weights = [abs(weight(x)) for x in grid]

    # The start is lopsided because a symmetric one levels the error of an even or odd target at zero.
    peaks = [POINTS_PER_TERM * i + POINTS_PER_TERM // 3 for i in range(terms + 1)]
    for _ in range(MOST_EXCHANGES):
        rows = [[grid[i] ** k for k in range(terms)] + [(-1) ** row / weights[i]] for row, i in enumerate(peaks)]
        *coefficients, level = mp.lu_solve(rows, [values[i] for i in peaks])
        errors = [w * (mp.polyval(coefficients[::-1], x) - value) for x, value, w in zip(grid, values, weights)]
        worst = max(map(abs, errors))
        if worst <= abs(level) * 1.0001:
            return coefficients, worst
        peaks = alternating_peaks(errors, terms + 1)
    raise ArithmeticError("the Remez exchange did not converge")


def alternating_peaks(errors: list[mpf], count: int) -> list[int]:
    """The indices of `count` large errors that alternate in sign, the largest among them."""

    def size(index: int) -> mpf:
        return abs(errors[index])

    peaks = [max(run, key=size) for _, run in groupby(range(len(errors)), key=lambda i: errors[i] > 0)]
    while len(peaks) > count:
        least = peaks.index(min(peaks, key=size))
        if len(peaks) == count + 1 or least in (0, len(peaks) - 1):
            peaks.remove(min(peaks[0], peaks[-1], key=size))
        else:
            # An inner peak leaves with a neighbour, so that the signs still alternate.
            peaks.remove(min(peaks[least - 1], peaks[least + 1], key=size))
            peaks.remove(min(peaks[least - 1 : least + 1], key=size))
    return peaks
