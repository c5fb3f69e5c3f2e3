#define WIDTH 64
#include "cbrt.h"

double cbrt_f64(double x) { return cbrt_real(x); }
