#define WIDTH 64
#include "erf.h"

double erf_f64(double x) { return erf_real(x); }
double erfc_f64(double x) { return erfc_real(x); }
