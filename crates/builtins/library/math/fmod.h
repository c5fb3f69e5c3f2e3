// Exact remainders, by long division with digits so small that one `fma` subtracts a multiple exactly.
#include "real.h"

#define RADIX (REAL(0.25) / EPSILON)

// a modulo b, where a / b < RADIX.
static real divide_once(real a, real b, private real *quotient) {
    real digit = trunc(a / b);
    real rest = fma(-digit, b, a);
    // The division may have rounded up to a whole number.
    *quotient = rest < 0 ? digit - 1 : digit;
    return rest < 0 ? rest + b : rest;
}

// a modulo b, where neither is negative, and the quotient modulo RADIX.
static real divide(real a, real b, private real *quotient) {
    if (RARELY(b * RADIX <= a)) {
        a = (b == 0) | isinf(a) ? UNDEFINED : a;
        real divisor = b;
        while (divisor * RADIX <= a) divisor *= RADIX;
        for (; divisor > b; divisor *= 1 / RADIX) a = divide_once(a, divisor, quotient);
    }
    real rest = divide_once(a, b, quotient);
    // An infinite b gives NaN above.
    return a < b ? a : rest;
}

static real fmod_real(real x, real y) {
    real quotient;
    return copysign(divide(fabs(x), fabs(y), &quotient), x);
}

static real remquo_real(real x, real y, private int *low_bits) {
    real quotient, b = fabs(y);
    real rest = divide(fabs(x), b, &quotient);
    uint count = (uint)bits_of(quotient + SHIFTER);
    bool round_up = (rest > b - rest) | ((rest == b - rest) & ((count & 1) != 0));
    int kept = isnan(rest) ? 0 : (int)((count + round_up) & 127);
    *low_bits = signbit(x) != signbit(y) ? -kept : kept;
    return from_bits(bits_of(round_up ? rest - b : rest) ^ (bits_of(x) & SIGN_BIT));
}

static real remainder_real(real x, real y) {
    int low_bits;
    return remquo_real(x, y, &low_bits);
}
