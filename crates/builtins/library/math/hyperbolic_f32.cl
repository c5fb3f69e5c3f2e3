#define WIDTH 32
#include "hyperbolic.h"

float expm1_f32(float x) { return expm1_real(x); }
float tanh_f32(float x) { return tanh_real(x); }
float sinh_f32(float x) { return sinh_real(x); }
float cosh_f32(float x) { return cosh_real(x); }
