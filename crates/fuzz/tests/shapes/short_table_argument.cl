// A buffer that is shorter than the range of its index is not read past its end.
// code has: vpermt2d
// code has: gather
// global: 128
// local: 32
// offset: 0
// arguments: small=512 bits=64 bits=512
#pragma OPENCL FP_CONTRACT OFF
kernel void short_table_argument(global const uint *in, global const uint *table, global uint *out) {
    out[get_global_id(0)] = table[in[get_global_id(0)] & 63];
}
