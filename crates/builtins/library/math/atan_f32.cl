#define WIDTH 32
#include "atan.h"

float atan_f32(float x) { return atan_real(x); }
float atanpi_f32(float x) { return atanpi_real(x); }
float atan2_f32(float y, float x) { return atan2_real(y, x); }
float atan2pi_f32(float y, float x) { return atan2pi_real(y, x); }
