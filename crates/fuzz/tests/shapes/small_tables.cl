// A small table is permuted, whatever its elements and its length.
// code has: vpermt2d
// code lacks: gather
// global: 128
// local: 32
// offset: 0
// arguments: bits=512 bits=512
#pragma OPENCL FP_CONTRACT OFF
constant char DIGITS[] = "0123456789abcdef";
constant short SQUARES[8] = {0, -1, 4, -9, 16, -25, 36, -49};

kernel void small_tables(global const uint *in, global uint *out) {
    local uint words[32];
    words[get_local_id(0)] = in[get_local_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    uint x = in[get_global_id(0)];
    out[get_global_id(0)] = DIGITS[x & 15] + SQUARES[x >> 29] + words[x >> 8 & 31];
}
