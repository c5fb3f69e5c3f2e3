// Short private elements take a word each, so that they can be scattered.
// code has: vpscatter
// global: 192
// local: 32
// offset: 0
// arguments: bits=768 bits=768
#pragma OPENCL FP_CONTRACT OFF
kernel void private_bytes(global const uint *in, global uint *out) {
    uchar order[16];
    half weights[4] = {1, 2, 3, 4};
    uint x = in[get_global_id(0)], hash = 0;
    for (int i = 0; i < 16; i++) order[i] = 250 + i;
    for (int i = 0; i < 16; i++) {
        uchar other = x >> i & 15, kept = order[i];
        order[i] = order[other];
        order[other] = kept;
        weights[other & 3] += kept;
    }
    for (int i = 0; i < 16; i++) hash = hash * 31 + order[i];
    out[get_global_id(0)] = hash + (uint)weights[x >> 30];
}
