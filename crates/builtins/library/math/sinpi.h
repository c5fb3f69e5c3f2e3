// Trigonometry in half turns, where the reduction is exact for every argument.
#include "trig_core.h"

static real sincospi(real x, private real *cosine) {
    real within_turn = fma(rint(REAL(0.5) * x), REAL(-2.0), x);
    real shifted = within_turn + SHIFTER / 2;
    real rest = within_turn - (shifted - SHIFTER / 2);
    reduced angle = {fma(rest, PI_HIGH, rest * PI_LOW), bits_of(shifted)};
    real sine = sincos_of_quarter_turns(angle, cosine);
    // A zero cosine is positive, and a zero sine has the sign of x. The tangent's signs follow from these.
    *cosine += 0;
    return sine == 0 ? copysign(sine, x) : sine;
}

static real sinpi_real(real x) {
    real cosine;
    return sincospi(x, &cosine);
}

static real cospi_real(real x) {
    real cosine;
    sincospi(x, &cosine);
    return cosine;
}

static real tanpi_real(real x) {
    real cosine;
    real sine = sincospi(x, &cosine);
    return sine / cosine;
}
