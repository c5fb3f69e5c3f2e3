// Accumulators whose components start apart, or are exchanged, keep their own lanes.
// code has: vpermt2d
// global: 192
// local: 32
// offset: 0
// arguments: reals=21504 reals=3072 reals=3072 int=7
#pragma OPENCL FP_CONTRACT OFF
kernel void unpacked_accumulators(global const float4 *in, global float4 *first, global float4 *second, int rows) {
    int id = get_global_id(0);
    float4 apart = (float4)(1, 2, 3, 4), turning = 0;
    for (int row = 0; row < rows; row++) apart += in[row * 192 + id];
    for (int row = 0; row < rows; row++) turning = (turning - in[row * 192 + id]).yzwx;
    first[id] = apart;
    second[id] = turning;
}
