// Trigonometry in half turns, where the reduction is exact for every argument.
#include "trig_core.h"
#include "tanpi_constants.h"

// What is left of x past a whole number of quarter turns, which goes into the low bits of `steps`.
static real past_quarter_turns(real x, private word *steps) {
    real within_turn = fma(rint(REAL(0.5) * x), REAL(-2.0), x);
    real shifted = within_turn + SHIFTER / 2;
    *steps = bits_of(shifted);
    return within_turn - (shifted - SHIFTER / 2);
}

static real sincospi(real x, private real *cosine) {
    word steps;
    real rest = past_quarter_turns(x, &steps);
    reduced angle = {fma(rest, PI_HIGH, rest * PI_LOW), steps};
    real sine = sincos_of_quarter_turns(angle, cosine);
    // A zero cosine is positive, and a zero sine has the sign of x.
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
    word steps;
    real rest = past_quarter_turns(x, &steps);
    real z = rest * rest;
    real tangent = fma(rest, PI_HIGH, rest * fma(z, TANPI(z), PI_LOW));
    bool odd = (steps & 1) != 0;
    // A zero has the sign of x and a pole is positive. Both turn over with each half turn.
    word sign = (odd ? SIGN_BIT : bits_of(x)) ^ (steps << (WIDTH - 2));
    tangent = rest == 0 ? from_bits(sign & SIGN_BIT) : tangent;
    return odd ? -1 / tangent : tangent;
}
