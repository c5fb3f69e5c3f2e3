#define WIDTH 32
#include "exp.h"

float exp_f32(float x) { return exp_real(x); }
float exp2_f32(float x) { return exp2_real(x); }
float exp10_f32(float x) { return exp10_real(x); }
