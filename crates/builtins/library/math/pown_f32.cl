#define WIDTH 32
#include "pown.h"

float pown_f32(float x, int n) { return pown_real(x, n); }
float rootn_f32(float x, int n) { return rootn_real(x, n); }
