#define WIDTH 32
#include "sinpi.h"

float sinpi_f32(float x) { return sinpi_real(x); }
float cospi_f32(float x) { return cospi_real(x); }
float tanpi_f32(float x) { return tanpi_real(x); }
