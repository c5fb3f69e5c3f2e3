#define WIDTH 64
#include "fmod.h"

double fmod_f64(double x, double y) { return fmod_real(x, y); }
double remquo_f64(double x, double y, private int *low_bits) { return remquo_real(x, y, low_bits); }
double remainder_f64(double x, double y) { return remainder_real(x, y); }
