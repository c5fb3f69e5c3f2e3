// a^y = 2^(y log2(a)). The product may be as large as BIAS, which magnifies the logarithm's error as much,
// so the logarithm is kept as a pair.
#include "scale.h"
#include "split.h"
#include "ln2_constants.h"
#include "power_constants.h"

// log2(1 + f) = s (SLOPE + SLOPE s^2 / 3 + ...), with s = f / (2 + f). The low part may be a hundredth of the high one.
// Zero and infinity give NaN.
static pair log2_pair(real a) {
    split parts = split_exponent(a);
    real f = parts.offset;
    real reciprocal = 1 / (f + 2);
    real s = f * reciprocal;
    real s_low = fma(-s, f, fma(s, REAL(-2.0), f)) * reciprocal;
    real z = s * s;
#if WIDTH == 32
    real series = SLOPE_HIGH;
    real series_low = fma(z, LOG2_SERIES(z), SLOPE_LOW);
#else
    // A double's exponent range is eight times as wide, so the second term needs two words as well.
    real series = fma(z, THIRD_SLOPE_HIGH, SLOPE_HIGH);
    real lost = fma(z, THIRD_SLOPE_HIGH, SLOPE_HIGH - series) + fma(fma(s, s, -z), THIRD_SLOPE_HIGH, SLOPE_LOW);
    real series_low = fma(z, fma(z, LOG2_SERIES(z), THIRD_SLOPE_LOW), lost);
#endif
    pair logarithm;
    logarithm.high = fma(s, series, parts.exponent);
    // The difference is exact, because the terms added so far come to less than one half.
    real rounding = fma(s, series, parts.exponent - logarithm.high);
    logarithm.low = fma(s, series_low, fma(s_low, fma(z, SLOPE_HIGH, SLOPE_HIGH), rounding));
    return logarithm;
}

// 2^(y logarithm - n), where `*shifted` becomes n + SHIFTER.
static real exp2_of_product(real y, pair logarithm, private real *shifted) {
    *shifted = fma(y, logarithm.high + logarithm.low, SHIFTER);
    real r = fma(y, logarithm.low, fma(y, logarithm.high, SHIFTER - *shifted));
    // Only the last sum rounds by much. Programs count on a power that is representable, such as 3^2, being exact.
    real linear = fma(r, LN2_HIGH, REAL(1.0));
    real lost = fma(r, LN2_HIGH, 1 - linear);
    return linear + fma(r, fma(r, EXP2_TAIL(r), LN2_LOW), lost);
}

static real power_from_log2(real y, pair logarithm) {
    real shifted;
    real significand = exp2_of_product(y, logarithm, &shifted);
    return scale_by_shifted(significand, shifted);
}
