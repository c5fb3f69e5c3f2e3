// Sine, cosine and tangent of any argument.
#include "trig_core.h"
#include "trig_large.h"

static real sin_real(real x) {
    reduced angle = half_turns(x);
    if (RARELY(fabs(x) > MODERATE_ANGLE)) angle = reduce_large(x, REAL(1.0), REAL(0.0));
    return sine_of_half_turns(angle);
}

static real cos_real(real x) {
    reduced angle = advanced_half_turns(x);
    if (RARELY(fabs(x) > MODERATE_ANGLE)) angle = reduce_large(x, REAL(1.0), REAL(0.5));
    return sine_of_half_turns(angle);
}

static real sincos_real(real x, private real *cosine) {
    reduced angle = quarter_turns(x);
    if (RARELY(fabs(x) > MODERATE_ANGLE)) angle = reduce_large(x, REAL(2.0), REAL(0.0));
    return sincos_of_quarter_turns(angle, cosine);
}

static real tan_real(real x) {
    real cosine;
    real sine = sincos_real(x, &cosine);
    return sine / cosine;
}
