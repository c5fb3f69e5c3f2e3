#define WIDTH 64
#include "log.h"

double log_f64(double x) { return log_real(x); }
double log2_f64(double x) { return log2_real(x); }
double log10_f64(double x) { return log10_real(x); }
double log1p_f64(double x) { return log1p_real(x); }
