#define WIDTH 64
#include "pow.h"

double pow_f64(double x, double y) { return pow_real(x, y); }
double powr_f64(double x, double y) { return powr_real(x, y); }
