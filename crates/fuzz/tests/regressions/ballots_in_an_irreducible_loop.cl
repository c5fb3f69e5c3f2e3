// Lanes that part within a loop of two entries meet again before its next trip.
// global: 4 36
// local: 1 4
// offset: 0 0
// arguments: bits=8192 small=8192 reals=8192 bits=192 int=4 int=9 bits=576 bits=576 same=7
#define ID (((int)(get_group_id(1) * get_local_size(1) + get_local_id(1))) * (int)get_global_size(0) + (int)(get_group_id(0) * get_local_size(0) + get_local_id(0)))
static uint fold_uint(uint x) { uint sum = x * 1u; return sum; }
__attribute__((noinline)) long helper1(global const uint *bits, global const int *small, global const float *reals, global uint *counters, int n, int m, uint *total, uint *pointer, long passed) {
    uint hash = *total;
    if ((((int)get_local_id(1) & 2) != 0)) {
        hash = hash * 31 + fold_uint(as_uint(sub_group_ballot((0) != 0).x));
    }
    *total = hash;
    return passed;
}
__attribute__((intel_reqd_sub_group_size(8)))
kernel void ballots_in_an_irreducible_loop(global const uint *bits, global const int *small, global const float *reals, global uint *counters, int n, int m, global uint *result, global uint *out, global uint *more) {
    uint hash = 0;
    int i8 = 0;
    if ((n == 6)) goto middle9;
    for (; i8 < (int)((uint)(1 * - 2) % 5); i8++) {
        {
            hash = hash * 31 + fold_uint(as_uint(((uint)sub_group_elect() << ((0) != 0))));
        }
        middle9: {
            {
                uint spare = 3;
                long returned = helper1(bits, small, reals, counters, n, m, &hash, &hash, ((long)0));
            }
        }
    }
    result[ID] = hash;
}
