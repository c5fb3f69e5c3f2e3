#define WIDTH 32
#include "lgamma.h"

float lgamma_f32(float x) { return lgamma_real(x); }
float lgamma_r_f32(float x, private int *gamma_sign) { return lgamma_r_real(x, gamma_sign); }
