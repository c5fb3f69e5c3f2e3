// What NVIDIA's special function unit does faster, within the bounds that OpenCL sets. The linker puts `ptx_NAME` in
// the place of NAME, and an `estimate` operation in the place of each call of these.
#define WIDTH 32
#include "real.h"
#include "ln2_constants.h"
#include "exp_constants.h"

static float estimate_exp2(float x) { return exp2(x); }
static float estimate_log2(float x) { return log2(x); }
static float estimate_sin(float x) { return sin(x); }
static float estimate_cos(float x) { return cos(x); }
static float estimate_rsqrt(float x) { return rsqrt(x); }

// log2(e) - LOG2_E
#define LOG2_E_LOW 0x1.4ae0cp-26f

// A whole number near `power`, such that two to it is normal. It stands in the low bits, with the exponent's bias.
static float shifted_exponent(float power) {
    return fmin(fmax(power, -126.0f), 127.0f) + (SHIFTER + BIAS);
}

// Where the exponent was clamped, `rest` is large, and takes the result to zero or to infinity.
static float scaled_exp2(float rest, float shifted) {
    return estimate_exp2(rest) * from_bits(bits_of(shifted) << FRACTION_BITS);
}

// The estimate is within 2 ULP, and the error of its argument adds less than 1.
float ptx_exp_f32(float x) {
    float shifted = shifted_exponent(x * LOG2_E);
    return scaled_exp2(fma(x, LOG2_E_LOW, fma(x, LOG2_E, (SHIFTER + BIAS) - shifted)), shifted);
}

// Only a subnormal result is out of the estimate's reach, and its root is not.
float ptx_exp2_f32(float x) {
    int is_tiny = x < -126.0f;
    float estimate = estimate_exp2(is_tiny ? 0.5f * x : x);
    return is_tiny ? estimate * estimate : estimate;
}

float ptx_rsqrt_f32(float x) { return estimate_rsqrt(x); }

float ptx_exp_relaxed_f32(float x) { return ptx_exp2_f32(x * LOG2_E); }
float ptx_exp10_relaxed_f32(float x) { return ptx_exp2_f32(x * LOG2_10); }
float ptx_log_relaxed_f32(float x) { return estimate_log2(x) * LN2_HIGH; }
float ptx_log2_relaxed_f32(float x) { return estimate_log2(x); }
float ptx_log10_relaxed_f32(float x) { return estimate_log2(x) * 0x1.344136p-2f; }
float ptx_sin_relaxed_f32(float x) { return estimate_sin(x); }
float ptx_cos_relaxed_f32(float x) { return estimate_cos(x); }
