#define WIDTH 64
#include "asin.h"

double asin_f64(double x) { return asin_real(x); }
double asinpi_f64(double x) { return asinpi_real(x); }
double acos_f64(double x) { return acos_real(x); }
double acospi_f64(double x) { return acospi_real(x); }
