// Powers from a logarithm of one word, with the special values of the precise forms.
#define WIDTH 32
#include "power_edges.h"

float pow_relaxed_f32(float x, float y) {
    return finish_pow(x, y, exp2(y * native_log2(fabs(x))));
}

float powr_relaxed_f32(float x, float y) {
    // The logarithm's infinities and NaN already give every special value.
    return exp2(y * native_log2(x));
}
