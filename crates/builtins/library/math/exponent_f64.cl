#define WIDTH 64
#include "exponent.h"

double frexp_f64(double x, private int *exponent) { return frexp_real(x, exponent); }
double ldexp_f64(double x, int n) { return ldexp_real(x, n); }
int ilogb_f64(double x) { return ilogb_real(x); }
double logb_f64(double x) { return logb_real(x); }
