#define WIDTH 64
#include "trig.h"

double sin_f64(double x) { return sin_real(x); }
double cos_f64(double x) { return cos_real(x); }
double sincos_f64(double x, private double *cosine) { return sincos_real(x, cosine); }
double tan_f64(double x) { return tan_real(x); }
