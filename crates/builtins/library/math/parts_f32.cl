#define WIDTH 32
#include "parts.h"

float round_f32(float x) { return round_real(x); }
float modf_f32(float x, private float *whole) { return modf_real(x, whole); }
float fract_f32(float x, private float *whole) { return fract_real(x, whole); }
