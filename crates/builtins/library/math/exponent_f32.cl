#define WIDTH 32
#include "exponent.h"

float frexp_f32(float x, private int *exponent) { return frexp_real(x, exponent); }
float ldexp_f32(float x, int n) { return ldexp_real(x, n); }
int ilogb_f32(float x) { return ilogb_real(x); }
float logb_f32(float x) { return logb_real(x); }
