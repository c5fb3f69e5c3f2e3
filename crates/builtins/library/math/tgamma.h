// The gamma function.
#include "gamma_core.h"
#include "power_core.h"

static real small_gamma(real x) {
    real n = rint(x), r = x - n;
    real reciprocal = fma(r, RECIPROCAL_GAMMA(r), REAL(1.0));
    real product = recurrence(x, n);
    return (n > 0 ? product : REAL(1.0)) / (n > 0 ? reciprocal : product * reciprocal);
}

static real large_gamma(real x) {
    real a = AT_MOST(fabs(x), GAMMA_SATURATION);
    pair logarithm = log2_pair(a);
    pair over_e = {logarithm.high - LOG2_E_HIGH, logarithm.low - LOG2_E_LOW};
    over_e.low += (logarithm.high - over_e.high) - LOG2_E_HIGH;
    real shifted, t = 1 / a;
    real significand = exp2_of_product(a - REAL(0.5), over_e, &shifted) * STIRLING(t);
    // The power of two is applied last, since Gamma(-a) can be finite and not zero where Gamma(a) overflows.
    real n = shifted - SHIFTER;
    real reflected = PI_HIGH / (a * sinpi(x) * significand);
    return scale_in_two_steps(x < 0 ? reflected : significand, x < 0 ? -n : n);
}

static real tgamma_real(real x) {
    real result = fabs(x) < STIRLING_START ? small_gamma(x) : large_gamma(x);
    return (is_pole(x) & (x != 0)) ? UNDEFINED : result;
}
