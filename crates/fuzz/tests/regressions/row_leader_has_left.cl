// A loop takes a row's value from its first vector, which must be right even once all its lanes have left.
// global: 9 2 12
// local: 3 2 3
// offset: 0 0 0
// arguments: bits=8192 small=8192 reals=8192 bits=192 int=4 int=45 bits=864 bits=2592 bits=6912
#define ID ((((long)get_global_id(2)) * 2 + (long)get_global_id(1)) * 9 + (long)get_global_id(0))
static uint fold_uint8(uint8 x) { uint sum = x.s0 * 1u + x.s1 * 3u + x.s2 * 5u + x.s3 * 7u + x.s4 * 9u + x.s5 * 11u + x.s6 * 13u + x.s7 * 15u; return sum; }
kernel void row_leader_has_left(global const uint *bits, global const int *small, global const float *reals, global uint *counters, int n, int m, global uint *result, global int *out, global int *more) {
    uint hash = 0;
    uint8 v4 = ((uint8)0);
    for (long i9 = 0; i9 < (int)((size_t)get_global_id(0) * 1 + (size_t)get_group_id(1) * -1 + 0); i9++) {
        for (uchar i10 = 0, end = ((int)get_local_id(1) * 1 + 0); i10 < end; ++i10) {
            v4.s2++;
        }
    }
    hash = hash * 31 + fold_uint8(as_uint8(v4));
    result[ID] = hash;
}
