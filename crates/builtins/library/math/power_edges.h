// The special values of the power functions. Each takes |x|^y as computed, which may be NaN where |x| is 0 or infinite.
#include "real.h"

// Fills in the limits. 0^0, infinity^0 and 1^infinity stay NaN.
static real power_limit(real x, real y, real magnitude) {
    real direction = (fabs(x) - 1) * y;
    real limit = direction > 0 ? INFINITE : direction < 0 ? REAL(0.0) : UNDEFINED;
    return isnan(magnitude) ? limit : magnitude;
}

static real finish_powr(real x, real y, real result) {
    if (RARELY((x < 0) | isnan(result))) result = x < 0 ? UNDEFINED : power_limit(x, y, result);
    return result;
}

static real finish_pow(real x, real y, real result) {
    if (RARELY((x <= 0) | isnan(result))) {
        bool whole = rint(y) == y;
        bool odd = whole & (2 * rint(REAL(0.5) * y) != y);
        result = power_limit(x, y, result);
        result = ((y == 0) | (x == 1) | ((x == -1) & whole)) ? REAL(1.0) : result;
        result = odd ? copysign(result, x) : result;
        result = ((x < 0) & (x > -INFINITE) & !whole) ? UNDEFINED : result;
    }
    return result;
}
