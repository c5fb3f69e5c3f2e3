#define WIDTH 64
#include "exp.h"

double exp_f64(double x) { return exp_real(x); }
double exp2_f64(double x) { return exp2_real(x); }
double exp10_f64(double x) { return exp10_real(x); }
