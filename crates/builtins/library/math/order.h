// Functions of two numbers' order.
#include "real.h"

static real fdim_real(real x, real y) {
    return x <= y ? REAL(0.0) : x - y;
}

static real maxmag_real(real x, real y) {
    real tied = fmax(x, y);
    return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : tied;
}

static real minmag_real(real x, real y) {
    real tied = fmin(x, y);
    return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : tied;
}

static real nextafter_real(real x, real y) {
    bool outward = (x < y) == (x > 0);
    real next = from_bits(bits_of(x) + (outward ? (word)1 : ~(word)0));
    next = x == 0 ? copysign(from_bits((word)1), y) : next;
    next = x == y ? y : next;
    return isnan(x) | isnan(y) ? x + y : next;
}
