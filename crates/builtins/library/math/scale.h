// Multiplying by a power of two whose exponent is a whole `real`.
#include "real.h"

// 2^n, which must be normal.
#define POWER_OF_TWO(n) from_bits(bits_of((n) + (SHIFTER + BIAS)) << FRACTION_BITS)

// x 2^n for a moderate x and |n| <= 2 (BIAS - 1). Only the second product rounds.
static real scale_in_two_steps(real x, real n) {
    real first = rint(REAL(0.5) * n);
    return x * POWER_OF_TWO(first) * POWER_OF_TWO(n - first);
}

// x 2^n for x in (1/2, 2) and any n, given as `shifted` = n + SHIFTER. Where n is huge, x may be anything.
static real scale_by_shifted(real x, real shifted) {
    real n = shifted - SHIFTER;
    real result = from_bits(bits_of(x) + (bits_of(shifted) << FRACTION_BITS));
    if (RARELY(!(fabs(n) <= BIAS - 2))) {
        result = scale_in_two_steps(x, n);
        result = n > 2 * (BIAS - 1) ? INFINITE : result;
        result = n < -2 * (BIAS - 1) ? REAL(0.0) : result;
    }
    return result;
}
