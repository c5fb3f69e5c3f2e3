// The cube root of (1 + f) 2^(3 q + k): a guess good to half the precision, then one Newton step.
#include "scale.h"
#include "split.h"
#include "cbrt_constants.h"

static real cbrt_real(real x) {
    split parts = split_exponent(fabs(x));
    real q = fma(parts.exponent, 1 / REAL(3.0), SHIFTER) - SHIFTER;
    real k = fma(q, REAL(-3.0), parts.exponent);
    real cube = (parts.offset + 1) * POWER_OF_TWO(k);
    real guess = CBRT(parts.offset) * (k > 0 ? CBRT_2 : k < 0 ? CBRT_HALF : REAL(1.0));
    real square = guess * guess;
    real root = guess - fma(square, guess, -cube) / (3 * square);
    return fabs(q) < INFINITE ? copysign(root * POWER_OF_TWO(q), x) : x;
}
