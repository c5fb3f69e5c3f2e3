#define WIDTH 64
#include "inverse_hyperbolic.h"

double asinh_f64(double x) { return asinh_real(x); }
double acosh_f64(double x) { return acosh_real(x); }
double atanh_f64(double x) { return atanh_real(x); }
