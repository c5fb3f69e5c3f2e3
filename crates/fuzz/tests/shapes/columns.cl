// A gang that runs down reads and writes columns as rows.
// code has: vunpck
// global: 48 24
// local: 16 8
// offset: 0 0
// arguments: bits=3520 bits=3520 int=44 int=20
#pragma OPENCL FP_CONTRACT OFF
kernel void columns(global const uint *in, global uint *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height) out[x * height + y] = in[y * width + x] + in[x * height + y];
}
