#define WIDTH 32
#include "cbrt.h"

float cbrt_f32(float x) { return cbrt_real(x); }
