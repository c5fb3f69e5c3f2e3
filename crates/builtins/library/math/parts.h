// Whole and fractional parts.
#include "real.h"

#define BELOW_ONE (1 - EPSILON / 2)

static real round_real(real x) {
    // Adding one half would carry the number just below one half up to 1.
    return trunc(x + copysign(BELOW_ONE / 2, x));
}

static real modf_real(real x, private real *whole) {
    *whole = trunc(x);
    return copysign(isinf(x) ? REAL(0.0) : x - *whole, x);
}

static real fract_real(real x, private real *whole) {
    *whole = floor(x);
    real fraction = x - *whole;
    return (x == 0) | isinf(x) ? copysign(REAL(0.0), x) : AT_MOST(fraction, BELOW_ONE);
}
