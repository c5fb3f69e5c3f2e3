// A loop over a cleared private array, after a loop from which some lanes return.
// global: 6 4
// local: 3 1
// offset: 0 0
// arguments: bits=8192 small=8192 reals=8192 bits=192 int=3 int=36 bits=96 bits=480 bits=96
#pragma OPENCL FP_CONTRACT OFF
#define ID (((int)get_global_id(1)) * 6 + (int)get_global_id(0))
static uint fold_uint(uint x) { uint sum = x * 1u; return sum; }
kernel void loop_after_divergent_return(global const uint *bits, global const int *small, global const float *reals, global uint *counters, int n, int m, global uint *result, global int *out, global int *more) {
    uint hash = 0;
    uint v4[70] = {((uint)0), ((uint)(ulong)get_global_id(2)), ((uint)0)};
    for (global const uint *i9 = ((global const uint *)bits) + 0, *end = i9 + 1 * 1; i9 != end; i9 += 1) {
        if (((int)ID <= 20)) {
            { result[ID] = hash; return; }
        }
    }
    for (int i15 = 0; i15 < 70; i15++) {
        hash = hash * 31 + fold_uint(as_uint(v4[i15]));
    }
    result[ID] = hash;
}
