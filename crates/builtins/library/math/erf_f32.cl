#define WIDTH 32
#include "erf.h"

float erf_f32(float x) { return erf_real(x); }
float erfc_f32(float x) { return erfc_real(x); }
