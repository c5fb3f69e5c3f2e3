// Reduces any finite angle, by summing its exact products with the digits of 1 / pi and dropping whole turns.
// All lanes read the same digit, so there is no gather, and as a loop it adds little code to each caller.
#include "trig_large_constants.h"

// Adds `term` modulo 4 to `*sum`, and moves the whole part of that to `*steps`. Nothing rounds while the sum may still
// cancel: a term with bits too low for the pair is too small to cancel a sum that large.
static void add_steps(private pair *sum, private real *steps, real term) {
    term = fma(rint(REAL(0.25) * term), REAL(-4.0), term);
    real high = sum->high + term;
    real taken = high - sum->high;
    real low = sum->low + ((sum->high - (high - taken)) + (term - taken));
    real whole = rint(high);
    *steps += whole;
    high -= whole;
    sum->high = high + low;
    sum->low = low - (sum->high - high);
}

// Reduces x, advanced by `phase` steps, where `steps_per_pi` is 1 or 2.
static reduced reduce_large(real x, real steps_per_pi, real phase) {
    real scaled = x * (steps_per_pi / DIGIT_SCALE);
    real steps = SHIFTER;
    pair sum = {phase, 0};
#pragma unroll 1
    for (int i = 0; i < INVERSE_PI_DIGITS_COUNT; i++) {
        real digit = INVERSE_PI_DIGITS[i];
        real product = scaled * digit;
        add_steps(&sum, &steps, product);
        add_steps(&sum, &steps, fma(scaled, digit, -product));
    }
    real high = PI_HIGH / steps_per_pi, low = PI_LOW / steps_per_pi;
    reduced angle = {fma(sum.high, high, fma(sum.high, low, sum.low * high)), bits_of(steps)};
    return angle;
}
