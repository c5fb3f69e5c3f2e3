// A loop over a private array, whose header is the exit of a loop that lanes leave at different times.
// global: 10 8
// local: 5 4
// offset: 0 0
// arguments: bits=8192 small=8192 reals=8192 bits=192 int=6 int=57 bits=320 bits=320 same=7
#pragma OPENCL FP_CONTRACT OFF
#define ID (((uint)get_global_id(1)) * 10 + (uint)get_global_id(0))
static uint fold_float(uint x) { uint sum = x * 1u; return sum; }
static float number_float(float x) { return x != x ? (float)7 : x; }
kernel void loop_after_divergent_loop(global const uint *bits, global const int *small, global const float *reals, global uint *counters, int n, int m, global uint *result, global int *out, global int *more) {
    uint hash = 0;
    float v19[8] = {((float)0), ((float)0), ((float)0), ((float)0), ((float)0)};
    for (int i24 = 0; i24 < (int)clamp((int)get_group_id(0), 0, 17); i24++) {
    }
    for (int i26 = 0; i26 < 8; i26++) {
        hash = hash * 31 + fold_float(as_uint(number_float(v19[i26])));
    }
    result[ID] = hash;
}
