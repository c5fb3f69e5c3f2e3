// As trig.h without the reduction of large arguments: past MODERATE_ANGLE, accuracy fades.
#define WIDTH 32
#include "trig_core.h"

float sin_relaxed_f32(float x) {
    return sine_of_half_turns(half_turns(x));
}

float cos_relaxed_f32(float x) {
    return sine_of_half_turns(advanced_half_turns(x));
}

float sincos_relaxed_f32(float x, private float *cosine) {
    // Where the reduction has failed, this keeps the results within [-1, 1].
    reduced angle = quarter_turns(x);
    float rest = AT_MOST(angle.rest, 1.0f);
    angle.rest = AT_LEAST(rest, -1.0f);
    return sincos_of_quarter_turns(angle, cosine);
}

float tan_relaxed_f32(float x) {
    float cosine;
    float sine = sincos_relaxed_f32(x, &cosine);
    return sine / cosine;
}
