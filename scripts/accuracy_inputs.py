"""Seeded arguments for accuracy.py: special values, the whole range, and the places where functions are hardest."""

from collections.abc import Callable
from typing import Any

import numpy as np
from mpmath import mp, mpf
from numpy.typing import NDArray

Array = NDArray[Any]
Real = type[np.float16] | type[np.float32] | type[np.float64]


class Sampler:
    """Draws arrays of one length and type."""

    def __init__(self, real: Real, count: int) -> None:
        self.real, self.count, self.form = real, count, np.finfo(real)
        self.random = np.random.default_rng(1)

    def uniform(self, low: float, high: float) -> Array:
        # The second draw fills the low bits of numbers near zero.
        coarse, fine = self.random.uniform(low, high, self.count), self.random.uniform(1 - 1e-9, 1, self.count)
        return (coarse * fine).astype(self.real)

    def whole(self, low: int, high: int) -> Array:
        return self.random.integers(low, high, self.count, endpoint=True)

    def binades(self, low: int, high: int) -> Array:
        """Numbers of either sign, spread evenly over these exponents."""
        return np.ldexp(self.uniform(1, 2), self.whole(low, high)) * (2 * self.whole(0, 1) - 1).astype(self.real)

    def anywhere(self) -> Array:
        return self.binades(self.form.minexp - self.form.nmant, self.form.maxexp - 1)

    def near(self, centres: Array | list[float]) -> Array:
        """Numbers at every scale of distance from the centres, from nothing to an eighth of them."""
        chosen = self.random.choice(np.asarray(centres), self.count).astype(self.real)
        return chosen + chosen * self.binades(-self.form.nmant - 3, -4)

    def special(self) -> Array:
        form = self.form
        ends = [form.smallest_subnormal, form.smallest_normal, form.max, np.inf, np.nan]
        last_fractions = [2.0**form.nmant - 0.5, 2.0**form.nmant + 1, 2.0 ** (form.nmant + 1)]
        plain = [0, 0.25, 0.5 - form.eps / 4, 0.5, 1 - form.eps / 2, 1, 1 + form.eps, 1.5, 2, 2.5, 3, 4, 10, 11, 100]
        values: Array = np.array([*ends, *last_fractions, *plain], self.real)
        return np.concatenate([values, -values])

    def range_ends(self) -> Array:
        """The base-2 logarithms of where results overflow, become subnormal, and vanish."""
        return np.array([self.form.maxexp, self.form.minexp, self.form.minexp - self.form.nmant - 1], np.float64)


Inputs = Callable[[Sampler], list[tuple[Array, Array]]]


def arguments(inputs: Inputs, real: Real, count: int) -> tuple[Array, Array]:
    xs, ys = zip(*inputs(Sampler(real, count)))
    return np.concatenate(xs).astype(real), np.concatenate(ys).astype(np.int32 if ys[0].dtype.kind == "i" else real)


def every_half() -> Array:
    return np.arange(1 << 16, dtype=np.uint16).view(np.float16)


def partners(ys: Array, count: int) -> Array:
    """Second arguments for a sweep of the first."""
    return np.random.default_rng(2).choice(ys, count)


def alone(*arrays: Array) -> list[tuple[Array, Array]]:
    return [(x, np.ones_like(x)) for x in arrays]


def every_pair(xs: Array, ys: Array) -> tuple[Array, Array]:
    return np.repeat(xs, len(ys)), np.tile(ys, len(xs))


def general(draw: Sampler) -> list[tuple[Array, Array]]:
    seams = draw.near([-2, -1, -0.5, 0.5, 0.5**0.5, 1, 2**0.5, 2, 10])
    spans = [draw.uniform(-1, 1), draw.uniform(0, 3), draw.uniform(-30, 30)]
    return alone(draw.special(), draw.anywhere(), draw.binades(-60, 60), seams, *spans)


def exponents(draw: Sampler) -> list[tuple[Array, Array]]:
    ends = np.outer(draw.range_ends(), [1, np.log(2), np.log10(2)]).ravel()
    return general(draw) + alone(draw.near(ends), draw.uniform(-1.2 * draw.form.maxexp, draw.form.maxexp))


def angles(draw: Sampler) -> list[tuple[Array, Array]]:
    multiples = np.rint(draw.binades(0, 44)).astype(np.longdouble) * np.arccos(np.longdouble(0))
    return general(draw) + alone(multiples.astype(draw.real), draw.near(np.arange(1, 9) * np.pi / 2), hardest(draw))


def hardest(draw: Sampler) -> Array:
    """For each exponent, the number closest to a multiple of pi / 2, from a continued fraction."""
    found = []
    with mp.workprec(2 * draw.form.maxexp):
        for exponent in range(-draw.form.nmant, draw.form.maxexp - draw.form.nmant):
            rest, before, best = mp.frac(mpf(2) ** (exponent + 1) / mp.pi), 0, 1
            while (following := int(1 / rest) * best + before) < 2 ** (draw.form.nmant + 1):
                rest, before, best = mp.frac(1 / rest), best, following
            found.append(np.ldexp(float(best), exponent))
    return np.array(found, draw.real)


def halves(draw: Sampler) -> list[tuple[Array, Array]]:
    return general(draw) + alone(draw.near(np.arange(-400, 400) / 2), draw.uniform(-200, 200))


def pairs(draw: Sampler) -> list[tuple[Array, Array]]:
    x = draw.anywhere()
    return [
        every_pair(draw.special(), draw.special()),
        (draw.anywhere(), draw.anywhere()),
        (draw.uniform(-4, 4), draw.uniform(-4, 4)),
        (x, x * draw.binades(-30, 2)),
        (x * draw.near(np.arange(-300, 300) / 2), x),
    ]


def powers(draw: Sampler) -> list[tuple[Array, Array]]:
    bases = [draw.anywhere(), draw.near([1]), draw.uniform(0.5, 2), draw.near([0.5**0.5, 2**0.5])]
    ends = draw.range_ends()
    whole_range = [(np.abs(x), draw.uniform(ends[2] - 2, ends[0] + 2) / np.log2(np.abs(x))) for x in bases]
    return pairs(draw) + whole_range + [(draw.uniform(-9, 9), draw.whole(-40, 40).astype(draw.real))]


def with_integers(draw: Sampler) -> list[tuple[Array, Array]]:
    limits = np.iinfo(np.int32)
    special = np.array([limits.min, limits.min + 1, -3, -2, -1, 0, 1, 2, 3, limits.max - 1, limits.max])
    return [
        every_pair(draw.special(), special),
        (draw.anywhere(), draw.whole(-9, 9)),
        (draw.anywhere(), draw.whole(-3 * draw.form.maxexp, 3 * draw.form.maxexp)),
        (draw.uniform(-2, 2), draw.whole(-2 * draw.form.maxexp, 2 * draw.form.maxexp)),
        (draw.near([-1, 1]), draw.whole(limits.min, limits.max) >> draw.whole(0, 20)),
    ]
