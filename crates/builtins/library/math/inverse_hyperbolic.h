// Inverse hyperbolic functions, each written as log1p of a sum in which nothing cancels.
#include "real.h"
#include "ln2_constants.h"

// Past this, x + sqrt(x^2 +- 1) is 2 x, and the square is on its way to overflow.
#define LARGE (4 / EPSILON)

static real asinh_real(real x) {
    real a = fabs(x);
    real excess = fma(a, a / (1 + sqrt(fma(a, a, REAL(1.0)))), a);
    return copysign(log1p(a > LARGE ? a : excess) + (a > LARGE ? LN2_HIGH : REAL(0.0)), x);
}

static real acosh_real(real x) {
    real t = x - 1;
    real excess = t + sqrt(fma(t, t, 2 * t));
    real result = log1p(x > LARGE ? x : excess) + (x > LARGE ? LN2_HIGH : REAL(0.0));
    return x < 1 ? UNDEFINED : result;
}

static real atanh_real(real x) {
    real a = fabs(x);
    return copysign(REAL(0.5) * log1p(2 * a / (1 - a)), x);
}
