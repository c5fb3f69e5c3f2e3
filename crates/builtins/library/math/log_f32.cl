#define WIDTH 32
#include "log.h"

float log_f32(float x) { return log_real(x); }
float log2_f32(float x) { return log2_real(x); }
float log10_f32(float x) { return log10_real(x); }
float log1p_f32(float x) { return log1p_real(x); }
