#define WIDTH 64
#include "tgamma.h"

double tgamma_f64(double x) { return tgamma_real(x); }
