"""What accuracy.py measures: each function's bound, reference and inputs.

References are computed in long double, by NumPy, or else by mpmath.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

import accuracy_inputs as inputs
import numpy as np
from accuracy_inputs import Array, Inputs, Real
from mpmath import mp, mpf

Bound = float | Callable[[Array, Array], Array]
Reference = Callable[..., Array]

PI = np.arccos(np.longdouble(-1))
HALF_BOUND = 8192


@dataclass(frozen=True)
class Case:
    """A call in terms of `x` and `y`, which may store to the real `other` or the int `whole`."""

    call: str
    # In ULP, as a number or from x and the exact result. Zero asks for the correctly rounded result.
    bound: Bound
    reference: Reference
    inputs: Inputs = inputs.general
    # Measures this variable in place of the call's value.
    stored: str = ""
    # Divides the number of samples, where the reference is slow.
    cost: int = 1
    types: tuple[Real, ...] = (np.float16, np.float32, np.float64)
    options: tuple[str, ...] = ()
    # Whether the reference needs its arguments in their own type.
    widen: bool = True
    # No result may be larger in magnitude, even within the bound.
    ceiling: float = math.inf
    # The function need not take a finite `x` that is larger in magnitude.
    domain: float = math.inf
    # Whether the call on doubles can stand in for the reference, in the search through every float.
    screened: bool = True

    @property
    def function(self) -> str:
        return self.call.partition("(")[0]

    @property
    def label(self) -> str:
        return self.function + (" (stored)" if self.stored else "") + (" (relaxed)" if self.options else "")

    @property
    def expression(self) -> str:
        return f"({self.call}, {self.stored})" if self.stored else self.call

    def accepts(self, x: Array) -> Array:
        return (np.abs(x) <= self.domain) | ~np.isfinite(x)

    def bounds(self, x: Array, exact: Array) -> Array | float:
        """Every function of halves is held to the tightest bound that the specification gives any: 1 ULP."""
        bounds = self.bound(x, exact) if callable(self.bound) else self.bound
        return np.minimum(bounds, 1) if x.dtype == np.float16 else bounds

    def exact(self, x: Array, y: Array) -> Array:
        given = [x, y] if re.search(r"\by\b", self.call) else [x]
        return self.reference(*(a.astype(np.longdouble) if self.widen else a for a in given)).astype(np.longdouble)

    def prescribed(self, x: Array, y: Array, exact: Array) -> Array:
        """Where only one result will do, with its sign."""
        edges = (x == 0) | (y == 0) | ~np.isfinite(x) | ~np.isfinite(y) | (exact == 0) | np.isnan(exact)
        poles = np.isinf(exact) | (np.abs(x) == 1) & (np.abs(exact) == 1)
        return edges | poles | (self.bound == 0)


def by_mpmath(function: Callable[[mpf], mpf], elsewhere: Callable[[float], float], limit: float) -> Reference:
    """`function` where it is defined and 0 < |x| < limit."""

    def one(x: float) -> np.longdouble:
        if not 0 < abs(x) < limit:
            return np.longdouble(elsewhere(x))
        try:
            significand, exponent = mp.frexp(function(mpf(x)))
        except ValueError:
            return np.longdouble(elsewhere(x))
        high = float(significand)
        return np.ldexp(np.longdouble(high) + float(significand - high), exponent)

    return lambda xs: np.array([mp.workprec(80)(one)(float(x)) for x in xs])


def gamma_limit(x: float) -> float:
    if x >= 0:
        return math.copysign(math.inf, x)
    return math.nan if not math.isfinite(x) or x.is_integer() else math.copysign(0, math.floor(x) % -2 + 0.5)


def gamma_sign(x: Array) -> Array:
    return np.where((x <= 0) & (x == np.floor(x)), 0, np.where((x < 0) & (np.floor(x) % 2 == 1), -1, 1))


def lgamma_bound(x: Array, exact: Array) -> Array:
    """The specification sets none. Ours is absolute near the zeros on the negative axis."""
    return np.where((x < 0) & (np.abs(exact) < 1), 16 / np.abs(exact), 16)


def sinpi(x: Array) -> Array:
    n = np.rint(x)
    return np.where(x - n == 0, np.copysign(0, x), np.sin(PI * (x - n)) * (1 - 2 * (n % 2)))


def cospi(x: Array) -> Array:
    return sinpi(0.5 - np.abs(np.fmod(x, 2))) + 0


def powr(x: Array, y: Array) -> Array:
    return np.where(np.isnan(y * np.log(x)), np.nan, np.power(np.abs(x), y))


def rootn(x: Array, n: Array) -> Array:
    # The rounding of 1 / n is magnified by log(x), so one Newton step follows.
    root = np.power(np.abs(x), 1 / n)
    root = np.where(np.isfinite(np.log(root)), root - root * (np.power(root, n) / np.abs(x) - 1) / n, root)
    return np.where(n % 2 == 1, np.copysign(root, x), np.where((n == 0) | (x < 0), np.nan, root))


def remainder(x: Array, y: Array) -> Array:
    rest = np.fmod(np.abs(x), 2 * np.abs(y))
    rest = np.where(np.isinf(y), rest, rest - np.rint(rest / np.abs(y)) * np.abs(y))
    return rest * np.copysign(1, x)


def quotient_bits(xs: Array, ys: Array) -> Array:
    def one(x: float, y: float) -> int:
        quotient = round(Fraction(x) / Fraction(y)) if math.isfinite(x) and math.isfinite(y) and y != 0 else 0
        return abs(quotient) % 128 * (-1 if quotient < 0 else 1)

    return np.array([one(float(x), float(y)) for x, y in zip(xs, ys)])


def logb(x: Array) -> Array:
    return np.where(np.isfinite(np.log(np.abs(x))), np.frexp(x)[1] - 1, np.log(np.abs(x)))


def ilogb(x: Array) -> Array:
    return np.nan_to_num(logb(x), nan=2**31 - 1, posinf=2**31 - 1, neginf=-(2**31))


def fract(x: Array) -> Array:
    below_one = np.nextafter(np.ones_like(x), 0)
    return np.where((x == 0) | np.isinf(x), np.copysign(0, x), np.minimum(x - np.floor(x), below_one))


def nextafter(x: Array, y: Array) -> Array:
    """Between two zeros, NumPy's function of halves gives the wrong one."""
    return np.where(x == y, y, np.nextafter(x, y))


def product_plus_x(x: Array, y: Array) -> Array:
    """Factored, so that nothing cancels after it has been rounded."""
    plain, factored = x * y + x, x * (y + 1)
    return np.where(np.isfinite(plain) & (factored != 0), factored, plain)


def by_magnitude(wins: Reference, tied: Reference) -> Reference:
    # Adding 0 here and in the call leaves the choice between two zeros open, as the specification does.
    return lambda x, y: np.where(wins(np.abs(x), np.abs(y)), x, np.where(wins(np.abs(y), np.abs(x)), y, tied(x, y))) + 0


def absolute(error: float, exact: Array) -> Array:
    """An absolute error in ULP of a float, up to the bound of the half_ functions."""
    return np.minimum(error / np.spacing(np.abs(exact).astype(np.float32)), HALF_BOUND)


def relaxed_exp_bound(x: Array, exact: Array) -> Array:
    return np.fmin(3 + np.floor(np.abs(2 * x)), HALF_BOUND)


def relaxed_log_bound(x: Array, exact: Array) -> Array:
    return np.where((x >= 0.5) & (x <= 2), absolute(2**-21, exact), 3)


def relaxed_sin_bound(x: Array, exact: Array) -> Array:
    return np.where(np.abs(x) <= PI, absolute(2**-11, exact), HALF_BOUND)


def quick(call: str, bound: Bound, reference: Reference, drawn: Inputs = inputs.general) -> Case:
    """One function serves half_, native_ and relaxed math, so it is held to the tighter of their bounds."""
    return Case(
        call, bound, reference, drawn, types=(np.float32,), domain=2**16 if drawn is inputs.angles else math.inf
    )


def relaxed(call: str, bound: Bound, reference: Reference, drawn: Inputs, stored: str = "") -> Case:
    """For the relaxed functions that have no half_ name."""
    return replace(
        quick(call, bound, reference, drawn), stored=stored, screened=False, options=("-cl-fast-relaxed-math",)
    )


def moderate_powers(draw: inputs.Sampler) -> list[tuple[Array, Array]]:
    return [(draw.uniform(0.01, 9), draw.uniform(-9, 9)), (draw.uniform(-9, -0.1), np.rint(draw.uniform(-9, 9)))]


def one_turn(draw: inputs.Sampler) -> list[tuple[Array, Array]]:
    return inputs.alone(draw.uniform(-np.pi, np.pi))


lgamma = by_mpmath(lambda x: mp.loggamma(x).real, lambda x: x if math.isnan(x) else math.inf, math.inf)

CASES = [
    Case("exp(x)", 3, np.exp, inputs.exponents),
    Case("exp2(x)", 3, np.exp2, inputs.exponents),
    Case("exp10(x)", 3, lambda x: np.power(10, x), inputs.exponents),
    Case("expm1(x)", 3, np.expm1, inputs.exponents),
    Case("log(x)", 3, np.log),
    Case("log2(x)", 3, np.log2),
    Case("log10(x)", 3, np.log10),
    Case("log1p(x)", 2, np.log1p),
    Case("pow(x, y)", 16, np.power, inputs.powers),
    Case("powr(x, y)", 16, powr, inputs.powers),
    Case("pown(x, y)", 16, np.power, inputs.with_integers),
    Case("rootn(x, y)", 16, rootn, inputs.with_integers),
    Case("rsqrt(x)", 2, lambda x: 1 / np.sqrt(x)),
    Case("cbrt(x)", 2, np.cbrt),
    Case("hypot(x, y)", 4, np.hypot, inputs.pairs),
    Case("sin(x)", 4, np.sin, inputs.angles, ceiling=1),
    Case("cos(x)", 4, np.cos, inputs.angles, ceiling=1),
    Case("sincos(x, &other)", 4, np.sin, inputs.angles, ceiling=1),
    Case("sincos(x, &other)", 4, np.cos, inputs.angles, stored="other", ceiling=1),
    Case("tan(x)", 5, np.tan, inputs.angles),
    Case("sinpi(x)", 4, sinpi, inputs.halves),
    Case("cospi(x)", 4, cospi, inputs.halves),
    Case("tanpi(x)", 6, lambda x: sinpi(x) / cospi(x), inputs.halves),
    Case("asin(x)", 4, np.arcsin),
    Case("acos(x)", 4, np.arccos),
    Case("atan(x)", 5, np.arctan),
    Case("atan2(x, y)", 6, np.arctan2, inputs.pairs),
    Case("asinpi(x)", 5, lambda x: np.arcsin(x) / PI),
    Case("acospi(x)", 5, lambda x: np.arccos(x) / PI),
    Case("atanpi(x)", 5, lambda x: np.arctan(x) / PI),
    Case("atan2pi(x, y)", 6, lambda x, y: np.arctan2(x, y) / PI, inputs.pairs),
    Case("sinh(x)", 4, np.sinh, inputs.exponents),
    Case("cosh(x)", 4, np.cosh, inputs.exponents),
    Case("tanh(x)", 5, np.tanh, ceiling=1),
    Case("asinh(x)", 4, np.arcsinh),
    Case("acosh(x)", 4, np.arccosh),
    Case("atanh(x)", 5, np.arctanh),
    Case("erf(x)", 16, by_mpmath(mp.erf, math.erf, 30), cost=10, ceiling=1),
    Case("erfc(x)", 16, by_mpmath(mp.erfc, math.erfc, 30), cost=10),
    Case("tgamma(x)", 16, by_mpmath(mp.gamma, gamma_limit, 300), inputs.halves, cost=10),
    Case("lgamma(x)", lgamma_bound, lgamma, inputs.halves, cost=10),
    Case("lgamma_r(x, &whole)", lgamma_bound, lgamma, inputs.halves, cost=100),
    Case("lgamma_r(x, &whole)", 0, gamma_sign, inputs.halves, stored="whole"),
    Case("fmod(x, y)", 0, np.fmod, inputs.pairs),
    Case("remainder(x, y)", 0, remainder, inputs.pairs),
    Case("remquo(x, y, &whole)", 0, remainder, inputs.pairs),
    Case("remquo(x, y, &whole)", 0, quotient_bits, inputs.pairs, stored="whole", cost=4),
    Case("ldexp(x, y)", 0, np.ldexp, inputs.with_integers, widen=False),
    Case("frexp(x, &whole)", 0, lambda x: np.frexp(x)[0]),
    Case("frexp(x, &whole)", 0, lambda x: np.where(np.isfinite(x), np.frexp(x)[1], 0), stored="whole"),
    Case("ilogb(x)", 0, ilogb),
    Case("logb(x)", 0, logb),
    Case("modf(x, &other)", 0, lambda x: np.modf(x)[0]),
    Case("modf(x, &other)", 0, np.trunc, stored="other"),
    Case("fract(x, &other)", 0, fract, widen=False),
    Case("fract(x, &other)", 0, np.floor, stored="other"),
    Case("round(x)", 0, lambda x: np.trunc(x + np.copysign(0.5, x)), inputs.halves),
    Case("nextafter(x, y)", 0, nextafter, inputs.pairs, widen=False, screened=False),
    Case("fdim(x, y)", 0, lambda x, y: np.where(x <= y, 0, x - y), inputs.pairs, widen=False),
    Case("maxmag(x, y) + 0", 0, by_magnitude(np.greater, np.fmax), inputs.pairs),
    Case("minmag(x, y) + 0", 0, by_magnitude(np.less, np.fmin), inputs.pairs),
    Case("fmax(x, y) + 0", 0, lambda x, y: np.fmax(x, y) + 0, inputs.pairs),
    Case("fmin(x, y) + 0", 0, lambda x, y: np.fmin(x, y) + 0, inputs.pairs),
    Case("copysign(x, y)", 0, np.copysign, inputs.pairs, widen=False),
    Case("fabs(x)", 0, np.abs),
    Case("ceil(x)", 0, np.ceil, inputs.halves),
    Case("floor(x)", 0, np.floor, inputs.halves),
    Case("trunc(x)", 0, np.trunc, inputs.halves),
    Case("rint(x)", 0, np.rint, inputs.halves),
    Case("sqrt(x)", 0, np.sqrt, widen=False),
    # The reference's own rounding adds to half an ULP.
    Case("fma(x, y, x)", 0.502, product_plus_x, inputs.pairs),
    Case("mad(x, fabs(y), x)", 1.5, lambda x, y: product_plus_x(x, np.abs(y)), inputs.pairs),
    Case("nan(as_ushort(x))", 0, lambda x: x * np.nan, types=(np.float16,)),
    Case("nan(as_uint(x))", 0, lambda x: x * np.nan, types=(np.float32,), screened=False),
    Case("nan(as_ulong(x))", 0, lambda x: x * np.nan, types=(np.float64,)),
    quick("half_exp(x)", relaxed_exp_bound, np.exp, inputs.exponents),
    quick("half_exp2(x)", relaxed_exp_bound, np.exp2, inputs.exponents),
    quick("half_exp10(x)", HALF_BOUND, lambda x: np.power(10, x), inputs.exponents),
    quick("half_log(x)", relaxed_log_bound, np.log),
    quick("half_log2(x)", relaxed_log_bound, np.log2),
    quick("half_log10(x)", relaxed_log_bound, np.log10),
    quick("half_powr(x, y)", HALF_BOUND, powr, inputs.powers),
    quick("half_sin(x)", relaxed_sin_bound, np.sin, inputs.angles),
    quick("half_cos(x)", relaxed_sin_bound, np.cos, inputs.angles),
    quick("half_tan(x)", HALF_BOUND, np.tan, inputs.angles),
    quick("half_divide(x, y)", 0.5, np.divide, inputs.pairs),
    quick("half_recip(x)", 0.5, np.reciprocal),
    quick("half_rsqrt(x)", 2, lambda x: 1 / np.sqrt(x)),
    quick("half_sqrt(x)", 0.5, np.sqrt),
    relaxed("pow(x, y)", HALF_BOUND, np.power, moderate_powers),
    relaxed("sincos(x, &other)", relaxed_sin_bound, np.sin, one_turn),
    relaxed("sincos(x, &other)", relaxed_sin_bound, np.cos, one_turn, stored="other"),
]
