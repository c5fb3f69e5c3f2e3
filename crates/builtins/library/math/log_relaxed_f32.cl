// As log.h, but the relaxed bounds are absolute near 1, so a shorter polynomial with the base built in is enough.
#define WIDTH 32
#include "split.h"
#include "ln2_constants.h"
#include "log_relaxed_constants.h"

float log_relaxed_f32(float x) {
    split parts = split_exponent(x);
    return fma(parts.exponent, LN2_HIGH, parts.offset * LOG(parts.offset));
}

float log2_relaxed_f32(float x) {
    split parts = split_exponent(x);
    return fma(parts.offset, LOG2(parts.offset), parts.exponent);
}

float log10_relaxed_f32(float x) {
    split parts = split_exponent(x);
    return fma(parts.exponent, LOG10_2, parts.offset * LOG10(parts.offset));
}
