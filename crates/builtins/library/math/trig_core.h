// Sine and cosine of moderate arguments. Either one alone reduces by half turns and needs one polynomial;
// the two together reduce by quarter turns.
#include "real.h"
#include "pi_constants.h"
#include "trig_constants.h"

// An angle of `rest` radians past a whole number of steps, which is in the low bits of `steps`.
typedef struct { real rest; word steps; } reduced;

// x - n pi. The parts of pi are all positive, which keeps the sign of a zero.
static reduced subtract_pi_times(real x, real n, real shifted) {
    reduced angle = {fma(n, -PI_THIRD, fma(n, -PI_SECOND, fma(n, -PI_FIRST, x))), bits_of(shifted)};
    return angle;
}

static reduced half_turns(real x) {
    real shifted = fma(x, INVERSE_PI, SHIFTER);
    return subtract_pi_times(x, shifted - SHIFTER, shifted);
}

// Reduces x + pi / 2, whose sine is the cosine of x.
static reduced advanced_half_turns(real x) {
    real shifted = fma(x, INVERSE_PI, REAL(0.5)) + SHIFTER;
    return subtract_pi_times(x, (shifted - SHIFTER) - REAL(0.5), shifted);
}

static reduced quarter_turns(real x) {
    // Half the shifter rounds to halves.
    real shifted = fma(x, INVERSE_PI, SHIFTER / 2);
    return subtract_pi_times(x, shifted - SHIFTER / 2, shifted);
}

static real sine_of_half_turns(reduced angle) {
    real z = angle.rest * angle.rest;
    real sine = from_bits(bits_of(angle.rest) ^ (angle.steps << (WIDTH - 1))) * WIDE_SIN(z);
    // Rounding can carry a peak past 1. The bounds allow that, but a caller's `acos` or `sqrt(1 - s * s)` does not.
    sine = AT_MOST(sine, REAL(1.0));
    return AT_LEAST(sine, REAL(-1.0));
}

static real sincos_of_quarter_turns(reduced angle, private real *cosine) {
    real z = angle.rest * angle.rest;
    real s = angle.rest * SIN(z), c = COS(z);
    bool odd = (angle.steps & 1) != 0;
    word quadrant = angle.steps << (WIDTH - 2);
    *cosine = from_bits(bits_of(odd ? s : c) ^ ((quadrant + SIGN_BIT / 2) & SIGN_BIT));
    return from_bits(bits_of(odd ? c : s) ^ (quadrant & SIGN_BIT));
}
