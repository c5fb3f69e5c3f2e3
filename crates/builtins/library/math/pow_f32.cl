#define WIDTH 32
#include "pow.h"

float pow_f32(float x, float y) { return pow_real(x, y); }
float powr_f32(float x, float y) { return powr_real(x, y); }
