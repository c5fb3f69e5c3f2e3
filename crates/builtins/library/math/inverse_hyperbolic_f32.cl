#define WIDTH 32
#include "inverse_hyperbolic.h"

float asinh_f32(float x) { return asinh_real(x); }
float acosh_f32(float x) { return acosh_real(x); }
float atanh_f32(float x) { return atanh_real(x); }
