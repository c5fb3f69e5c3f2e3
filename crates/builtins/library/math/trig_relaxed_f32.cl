// As trig.h without the reduction of large arguments: past MODERATE_ANGLE, accuracy fades.
#define WIDTH 32
#include "trig_core.h"

// Keeps the polynomials from growing without bound where the reduction has failed.
static reduced confine(reduced angle, float limit) {
    float rest = AT_MOST(angle.rest, limit);
    angle.rest = AT_LEAST(rest, -limit);
    return angle;
}

float sin_relaxed_f32(float x) {
    return sine_of_half_turns(confine(half_turns(x), 2.0f));
}

float cos_relaxed_f32(float x) {
    return sine_of_half_turns(confine(advanced_half_turns(x), 2.0f));
}

float sincos_relaxed_f32(float x, private float *cosine) {
    return sincos_of_quarter_turns(confine(quarter_turns(x), 1.0f), cosine);
}

float tan_relaxed_f32(float x) {
    float cosine;
    float sine = sincos_relaxed_f32(x, &cosine);
    return sine / cosine;
}
