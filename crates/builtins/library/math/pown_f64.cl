#define WIDTH 64
#include "pown.h"

double pown_f64(double x, int n) { return pown_real(x, n); }
double rootn_f64(double x, int n) { return rootn_real(x, n); }
