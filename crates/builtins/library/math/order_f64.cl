#define WIDTH 64
#include "order.h"

double fdim_f64(double x, double y) { return fdim_real(x, y); }
double maxmag_f64(double x, double y) { return maxmag_real(x, y); }
double minmag_f64(double x, double y) { return minmag_real(x, y); }
double nextafter_f64(double x, double y) { return nextafter_real(x, y); }
