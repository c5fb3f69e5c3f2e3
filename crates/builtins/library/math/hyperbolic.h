// expm1 and the hyperbolic functions. With x = n ln(2) + r, each keeps the terms in r apart from the powers of two,
// so that nothing cancels for a small x.
#include "scale.h"
#include "ln2_constants.h"
#include "hyperbolic_constants.h"

// From here on, e^-x is lost beside 1.
#define SATURATION REAL(40.0)

static real reduce_by_ln2(real x, private real *multiple) {
    real n = fma(x, LOG2_E, SHIFTER) - SHIFTER;
    *multiple = n;
    return fma(n, -LN2_LOW, fma(n, -LN2_HIGH, x));
}

// factor (e^x - 1), where `factor` is 2^shift and 2^(n + shift) is normal.
static real scaled_expm1(real x, real factor, real shift) {
    real n;
    real r = reduce_by_ln2(x, &n);
    real power = from_bits(bits_of(n + (SHIFTER + BIAS + shift)) << FRACTION_BITS);
    return fma(fma(r * r, EXPM1(r), r), power, power - factor);
}

static real expm1_real(real x) {
    // Half the result is computed, because 2^n overflows before e^x does.
    real bounded = AT_LEAST(x, -SATURATION);
    real result = 2 * scaled_expm1(AT_MOST(bounded, (BIAS + REAL(1.25)) * LN2_HIGH), REAL(0.5), REAL(-1.0));
    return fabs(x) < EPSILON / 4 ? x : result;
}

static real tanh_real(real x) {
    real doubled = 2 * fabs(x);
    real grown = scaled_expm1(AT_MOST(doubled, SATURATION), REAL(1.0), REAL(0.0));
    return copysign(grown / (grown + 2), x);
}

// (e^a + side e^-a) / 2 for a >= 0, by the addition formulas for n ln(2) and r.
static real mean_of_exponentials(real a, real side) {
    real n;
    real r = reduce_by_ln2(AT_MOST(a, (BIAS + REAL(2.25)) * LN2_HIGH), &n);
    real rising = POWER_OF_TWO(n - 2);
    real falling = side * POWER_OF_TWO(-2 - AT_MOST(n, SATURATION));
    real even = rising + falling, odd = rising - falling;
    real z = r * r;
    return 2 * fma(even, z * COSH(z), fma(odd, fma(r * z, SINH(z), r), even));
}

static real sinh_real(real x) {
    real result = copysign(mean_of_exponentials(fabs(x), REAL(-1.0)), x);
    return fabs(x) < EPSILON ? x : result;
}

static real cosh_real(real x) {
    return mean_of_exponentials(fabs(x), REAL(1.0));
}
