// As exp.h, but the relaxed bounds grow with |x|, so one word of the reduction's constant is enough.
#define WIDTH 32
#include "scale.h"
#include "ln2_constants.h"
#include "exp_constants.h"

float exp_relaxed_f32(float x) {
    float shifted = fma(x, LOG2_E, SHIFTER);
    float r = fma(shifted - SHIFTER, -LN2_HIGH, x);
    return scale_by_shifted(EXP(r), shifted);
}

float exp10_relaxed_f32(float x) {
    float shifted = fma(x, LOG2_10, SHIFTER);
    float r = fma(shifted - SHIFTER, -LOG10_2_HIGH, x);
    return scale_by_shifted(EXP10(r), shifted);
}
