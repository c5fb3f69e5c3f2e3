// Lanes run along the axis on which memory is consecutive.
// code has: 16 along y
// code lacks: gather
// global: 24 48
// local: 8 8
// offset: 0 0
// arguments: bits=4608 bits=4608 int=48
#pragma OPENCL FP_CONTRACT OFF
kernel void lanes_along_y(global const uint *in, global uint *out, int height) {
    int at = get_global_id(0) * height + get_global_id(1);
    out[at] = in[at] + get_local_id(0) * 100 + get_group_id(1);
}
