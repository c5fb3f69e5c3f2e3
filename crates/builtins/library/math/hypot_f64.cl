#define WIDTH 64
#include "hypot.h"

double hypot_f64(double x, double y) { return hypot_real(x, y); }
