// A loop that only ids leave unevenly.
// code lacks: gather
// global: 192
// local: 64
// offset: 0
// arguments: bits=4000 bits=768 int=1000
#pragma OPENCL FP_CONTRACT OFF
kernel void grid_stride(global const uint *in, global uint *out, int n) {
    uint hash = 0;
    for (int at = get_global_id(0); at < n; at += get_global_size(0)) hash = hash * 31 + in[at];
    out[get_global_id(0)] = hash;
}
