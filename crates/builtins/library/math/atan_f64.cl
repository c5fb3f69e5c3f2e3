#define WIDTH 64
#include "atan.h"

double atan_f64(double x) { return atan_real(x); }
double atanpi_f64(double x) { return atanpi_real(x); }
double atan2_f64(double y, double x) { return atan2_real(y, x); }
double atan2pi_f64(double y, double x) { return atan2pi_real(y, x); }
