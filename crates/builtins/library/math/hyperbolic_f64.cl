#define WIDTH 64
#include "hyperbolic.h"

double expm1_f64(double x) { return expm1_real(x); }
double tanh_f64(double x) { return tanh_real(x); }
double sinh_f64(double x) { return sinh_real(x); }
double cosh_f64(double x) { return cosh_real(x); }
