#define WIDTH 32
#include "trig.h"

float sin_f32(float x) { return sin_real(x); }
float cos_f32(float x) { return cos_real(x); }
float sincos_f32(float x, private float *cosine) { return sincos_real(x, cosine); }
float tan_f32(float x) { return tan_real(x); }
