#define WIDTH 32
#include "order.h"

float fdim_f32(float x, float y) { return fdim_real(x, y); }
float maxmag_f32(float x, float y) { return maxmag_real(x, y); }
float minmag_f32(float x, float y) { return minmag_real(x, y); }
float nextafter_f32(float x, float y) { return nextafter_real(x, y); }
