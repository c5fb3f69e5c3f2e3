#define WIDTH 64
#include "sinpi.h"

double sinpi_f64(double x) { return sinpi_real(x); }
double cospi_f64(double x) { return cospi_real(x); }
double tanpi_f64(double x) { return tanpi_real(x); }
