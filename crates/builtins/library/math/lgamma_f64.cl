#define WIDTH 64
#include "lgamma.h"

double lgamma_f64(double x) { return lgamma_real(x); }
double lgamma_r_f64(double x, private int *gamma_sign) { return lgamma_r_real(x, gamma_sign); }
