// With checks, the size of `small` is first needed in a loop that lanes leave at different times, and again after it.
// global: 2
// local: 1
// offset: 0
// arguments: bits=8192 small=8192 reals=8192 bits=192 int=1 int=20 bits=8 bits=8 same=7
#pragma OPENCL FP_CONTRACT OFF
#define ID ((int)(get_group_id(0) * get_local_size(0) + get_local_id(0)))
#define LOCAL_ID ((int)get_local_id(0))
static uint fold_int(uint x) { uint sum = x * 1u; return sum; }
constant int table2[9] = {(int)0x3ffffff, (int)0x7fffffff, (int)0x7fffffff, (int)0x80000000, (int)0x3, (int)0xfffffffa, (int)0x2000001, (int)0x4, (int)0xffffffff};
__attribute__((intel_reqd_sub_group_size(32)))
kernel void seed_2423(global const uint *bits, global const int *small, global const float *reals, global uint *counters, int n, int m, global uint *result, global uint *out, global uint *more) {
    uint hash = 0;
    int i9 = 0;
    if ((((uchar)0) >= ((uchar)((uchar)((ulong)table2[clamp((int)m, 0, 8)]))))) goto middle10;
    for (; i9 < (int)0; i9++) {
        {
            hash = hash * 31 + fold_int(as_uint((((ID == 1) ? (global const int *)bits : (global const int *)small)[((uchar)(int)ID + 256) * 4 + 2] ^ ((ID == 1) ? (global const int *)bits : (global const int *)small)[((uchar)(int)ID + 256) * 4 + 3] ^ ((ID == 1) ? (global const int *)bits : (global const int *)small)[((uchar)(int)ID + 256) * 4 + 0])));
            if ((((int)get_global_id(0) & 1) != 0)) {
                hash &= ((global const uint *)small)[0];
                { result[ID] = hash; return; }
            }
        }
        middle10: {
        }
    }
    result[ID] = hash;
}
