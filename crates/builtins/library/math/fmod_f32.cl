#define WIDTH 32
#include "fmod.h"

float fmod_f32(float x, float y) { return fmod_real(x, y); }
float remquo_f32(float x, float y, private int *low_bits) { return remquo_real(x, y, low_bits); }
float remainder_f32(float x, float y) { return remainder_real(x, y); }
