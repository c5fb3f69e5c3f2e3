#define WIDTH 64
#include "parts.h"

double round_f64(double x) { return round_real(x); }
double modf_f64(double x, private double *whole) { return modf_real(x, whole); }
double fract_f64(double x, private double *whole) { return fract_real(x, whole); }
