#define WIDTH 32
#include "hypot.h"

float hypot_f32(float x, float y) { return hypot_real(x, y); }
