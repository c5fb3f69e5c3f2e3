// Taking a number apart for a logarithm or a root.
#include "real.h"

// The number (1 + offset) 2^exponent, where 1 + offset lies in [SPLIT_POINT, 2 SPLIT_POINT).
typedef struct { real offset, exponent; } split;

// The square root of one half, to six digits: it centres the logarithm of the range on zero, which `log2_pair` needs.
#define SPLIT_POINT REAL(0x1.6a0ap-1)

static split split_normal(real x) {
    word moved = bits_of(x) - bits_of(SPLIT_POINT);
    split parts;
    parts.offset = from_bits((moved & FRACTION_MASK) + bits_of(SPLIT_POINT)) - 1;
#if WIDTH == 32
    parts.exponent = (float)(as_int(moved) >> FRACTION_BITS);
#else
    // AVX2 can neither shift a `long` nor convert one. Flipping the top bit of the 12-bit field adds 2048 to it.
    parts.exponent = from_bits((moved >> FRACTION_BITS) ^ bits_of(SHIFTER + 2048)) - (SHIFTER + 2048);
#endif
    return parts;
}

// Zero, infinity, NaN and negative numbers get a finite offset, and their logarithm as the exponent.
static split split_exponent(real x) {
    split parts = split_normal(x);
    if (RARELY(!((x >= SMALLEST_NORMAL) & (x < INFINITE)))) {
        parts = split_normal(x * (1 / EPSILON));
        real exponent = x < SMALLEST_NORMAL ? parts.exponent - FRACTION_BITS : x;
        exponent = x == 0 ? -INFINITE : exponent;
        parts.exponent = x < 0 ? UNDEFINED : exponent;
    }
    return parts;
}
