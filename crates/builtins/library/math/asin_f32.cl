#define WIDTH 32
#include "asin.h"

float asin_f32(float x) { return asin_real(x); }
float asinpi_f32(float x) { return asinpi_real(x); }
float acos_f32(float x) { return acos_real(x); }
float acospi_f32(float x) { return acospi_real(x); }
