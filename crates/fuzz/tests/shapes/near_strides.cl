// Pixels of three bytes, and every other element, are whole loads and permutes.
// code has: vperm
// code lacks: gather
// code lacks: scatter
// global: 128
// local: 32
// offset: 0
// arguments: bits=384 bits=1020 bits=384
#pragma OPENCL FP_CONTRACT OFF
kernel void near_strides(global const uchar *in, global const uint *pairs, global uchar *out) {
    int id = get_global_id(0);
    uchar r = in[3 * id], g = in[3 * id + 1], b = in[3 * id + 2], key = pairs[2 * id];
    out[3 * id] = b ^ key;
    out[3 * id + 1] = r;
    out[3 * id + 2] = g;
}
