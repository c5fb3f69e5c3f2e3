// Arcsine and arccosine. A polynomial covers [0, 1/2], and above that acos(a) = 2 asin(sqrt((1 - a) / 2)).
#include "arc.h"
#include "asin_constants.h"

// asin(a) up to 1/2, and acos(a) above.
static arc lesser_arc(real a) {
    bool above = a > REAL(0.5);
    real z = above ? fma(a, REAL(-0.5), REAL(0.5)) : a * a;
    real chord = 2 * sqrt(z);
    real s = above ? chord : a;
    arc angle = {0, fma(s * z, ASIN(z), s)};
    return angle;
}

static arc arcsine_of_magnitude(real x) {
    return reflect_if(fabs(x) > REAL(0.5), REAL(0.5), lesser_arc(fabs(x)));
}

static arc arccosine(real x) {
    return reflect_if(x < 0, REAL(1.0), reflect_if(fabs(x) <= REAL(0.5), REAL(0.5), lesser_arc(fabs(x))));
}

static real asin_real(real x) { return copysign(in_radians(arcsine_of_magnitude(x)), x); }
static real asinpi_real(real x) { return copysign(in_half_turns(arcsine_of_magnitude(x)), x); }
static real acos_real(real x) { return in_radians(arccosine(x)); }
static real acospi_real(real x) { return in_half_turns(arccosine(x)); }
