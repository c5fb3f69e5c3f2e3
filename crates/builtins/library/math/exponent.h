// Reading and changing a number's exponent.
#include "scale.h"

static bool has_exponent(real x) {
    return (x != 0) & (fabs(x) < INFINITE);
}

static real frexp_real(real x, private int *exponent) {
    bool subnormal = fabs(x) < SMALLEST_NORMAL;
    word bits = bits_of(x * (subnormal ? 1 / EPSILON : REAL(1.0)));
    int field = (int)((bits & ~SIGN_BIT) >> FRACTION_BITS);
    *exponent = has_exponent(x) ? field - (subnormal ? BIAS - 1 + FRACTION_BITS : BIAS - 1) : 0;
    return has_exponent(x) ? from_bits((bits & (SIGN_BIT | FRACTION_MASK)) | bits_of(REAL(0.5))) : x;
}

static real ldexp_real(real x, int n) {
    real result = x * from_bits((word)((uint)n + BIAS) << FRACTION_BITS);
    if (RARELY((n < 1 - BIAS) | (n > BIAS))) {
        // Starting from the significand, a subnormal result is rounded only once.
        int exponent;
        real significand = frexp_real(x, &exponent);
        int total = exponent + clamp(n, -4 * BIAS, 4 * BIAS);
        result = scale_in_two_steps(significand, (real)clamp(total, -2 * (BIAS - 1), 2 * (BIAS - 1)));
    }
    return result;
}

static int ilogb_real(real x) {
    int exponent;
    frexp_real(x, &exponent);
    return has_exponent(x) ? exponent - 1 : x == 0 ? FP_ILOGB0 : isnan(x) ? FP_ILOGBNAN : INT_MAX;
}

static real logb_real(real x) {
    real exponent = (real)ilogb_real(x);
    return has_exponent(x) ? exponent : x == 0 ? -INFINITE : fabs(x);
}
