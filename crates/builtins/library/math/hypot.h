// The length of (x, y). The arguments are scaled only where their squares overflow or lose bits.
#include "real.h"

static real hypot_real(real x, real y) {
    real squares = fma(x, x, y * y);
    real result = sqrt(squares);
    if (RARELY(!((squares >= SMALLEST_NORMAL / EPSILON) & (squares < INFINITE)))) {
        // 2^(3 BIAS / 4) brings both ends of the range to where squaring is safe.
        real up = from_bits((word)(BIAS + BIAS * 3 / 4) << FRACTION_BITS), down = 1 / up;
        real scale = squares < 1 ? up : down;
        real a = x * scale, b = y * scale;
        result = sqrt(fma(a, a, b * b)) * (squares < 1 ? down : up);
        result = isinf(x) | isinf(y) ? INFINITE : result;
    }
    return result;
}
