// The error function and its complement.
#include "real.h"
#include "erf_constants.h"

static real erf_real(real x) {
    real a = fabs(x);
    real z = x * x;
    real near = x * ERF(z);
    real from_middle = AT_MOST(a, ERF_SATURATION) - ERF_MIDDLE;
    real complement = exp2(LOG2_ERFC(from_middle));
    real far = copysign(1 - (a >= ERF_SATURATION ? REAL(0.0) : complement), x);
    return a < 1 ? near : far;
}

// erfc(a) e^(a^2) falls like 1 / a. Times a + ERFC_PIVOT, it is smooth in t, which maps [0, infinity) to [-1, 1).
static real erfc_real(real x) {
    real a = AT_MOST(fabs(x), ERFC_UNDERFLOW);
    real reciprocal = 1 / (a + ERFC_PIVOT);
    real t = (a - ERFC_PIVOT) * reciprocal;
    real factor = SCALED_ERFC(t) * reciprocal;
    // The exponential would magnify the square's rounding error, so that is put back.
    real square = a * a;
    real tail = exp(-square) * fma(factor, fma(-a, a, square), factor);
    tail = a < EPSILON / 8 ? REAL(1.0) : tail;
    return x < 0 ? 2 - tail : tail;
}
