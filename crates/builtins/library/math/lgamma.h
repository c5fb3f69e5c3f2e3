// The logarithm of the gamma function's magnitude.
#include "gamma_core.h"

static real small_lgamma(real x) {
    real n = rint(x), r = x - n;
    real slope = RECIPROCAL_GAMMA(r);
    real reciprocal = fma(r, slope, REAL(1.0));
    // Around the zeros at 1 and 2, Gamma(x) - 1 is formed without cancellation. Adding 0 makes those zeros positive.
    if ((n == 1) | (n == 2)) return log1p(r * ((n - 1) - slope) / reciprocal) + 0;
    real product = recurrence(x, n);
    real logarithm = log(n > 0 ? product / reciprocal : fabs(product * reciprocal));
    return n > 0 ? logarithm : -logarithm;
}

static real large_lgamma(real x) {
    real a = fabs(x), t = 1 / a;
    real reflection = a * fabs(sinpi(x)) * INVERSE_PI;
    real logarithm = fma(a - REAL(0.5), log(a) - 1, log(STIRLING(t) * (x < 0 ? reflection : REAL(1.0))));
    return x < 0 ? -logarithm : logarithm;
}

static real lgamma_real(real x) {
    // Further down the negative axis than for `tgamma`: the reflection formula cancels where the zeros are.
    bool small = (x > -2 * STIRLING_START) & (x < STIRLING_START);
    real result = small ? small_lgamma(x) : large_lgamma(x);
    return is_pole(x) ? INFINITE : result;
}

static real lgamma_r_real(real x, private int *gamma_sign) {
    bool negative = (x < 0) & (2 * floor(REAL(0.5) * floor(x)) != floor(x));
    *gamma_sign = is_pole(x) ? 0 : negative ? -1 : 1;
    return lgamma_real(x);
}
