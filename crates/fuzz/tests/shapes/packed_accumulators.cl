// A pack goes round a loop, and is transposed once, after it.
// code has: vunpck
// code lacks: gather
// global: 192
// local: 32
// offset: 0
// arguments: reals=33600 bits=33600 reals=600 bits=1200 int=150 int=7
#pragma OPENCL FP_CONTRACT OFF
kernel void packed_accumulators(global const float8 *reals, global const ulong4 *words, global float *out,
                                global ulong *mixed, int n, int rows) {
    int id = get_global_id(0);
    if (id >= n) return;
    float8 sum = 0;
    ulong4 bits = 1;
    for (int row = 0; row < rows; row++) {
        sum += reals[row * n + id] * (float)row;
        bits ^= words[row * n + id] >> row;
    }
    out[id] = sum.s0 - sum.s1 * sum.s2 + sum.s3 / 2 - sum.s4 * sum.s5 - sum.s6 + sum.s7 * 3;
    mixed[id] = bits.x + bits.y * 3 + bits.z * 5 + bits.w * 7;
}
