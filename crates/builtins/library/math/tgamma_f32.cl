#define WIDTH 32
#include "tgamma.h"

float tgamma_f32(float x) { return tgamma_real(x); }
