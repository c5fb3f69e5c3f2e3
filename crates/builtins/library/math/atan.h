// Arctangents. A polynomial covers the first octant, and the others are its reflections.
#include "arc.h"
#include "atan_constants.h"

// The direction of (across, up), neither of which is negative.
static arc first_quadrant(real up, real across) {
    bool steep = up > across;
    real t = (steep ? across : up) / (steep ? up : across);
    real z = t * t;
    arc angle = {0, fma(t * z, ATAN(z), t)};
    return reflect_if(steep, REAL(0.5), angle);
}

// The direction of (x, |y|).
static arc upper_half(real y, real x) {
    arc angle = first_quadrant(fabs(y), fabs(x));
    // The diagonal is exact. It includes the two quotients that are NaN: of zeros, and of infinities.
    bool diagonal = fabs(y) == fabs(x);
    angle.half_turns = (diagonal & (y != 0)) ? REAL(0.25) : angle.half_turns;
    angle.rest = diagonal ? REAL(0.0) : angle.rest;
    return reflect_if(signbit(x), REAL(1.0), angle);
}

static real atan_real(real x) { return copysign(in_radians(first_quadrant(fabs(x), REAL(1.0))), x); }
static real atanpi_real(real x) { return copysign(in_half_turns(first_quadrant(fabs(x), REAL(1.0))), x); }
static real atan2_real(real y, real x) { return copysign(in_radians(upper_half(y, x)), y); }
static real atan2pi_real(real y, real x) { return copysign(in_half_turns(upper_half(y, x)), y); }
