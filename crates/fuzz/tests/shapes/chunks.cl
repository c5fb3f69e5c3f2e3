// Work-items that each walk a chunk read it 16 bytes at a time, though the last ones have less.
// code has: vinsertf32x4
// global: 256
// local: 32
// offset: 0
// arguments: reals=38000 bits=9500 reals=1024 int=9500 int=39
#pragma OPENCL FP_CONTRACT OFF
kernel void chunks(global const float *reals, global const uchar *bytes, global float *out, int n, int chunk) {
    int id = get_global_id(0);
    float sum = 0;
    for (int at = id * chunk; at < min((id + 1) * chunk, n); at++) sum += reals[at];
    uint hash = 0;
    for (int at = id * chunk; at < min((id + 1) * chunk, n); at++) hash = hash * 31 + bytes[at];
    out[id] = sum + hash % 100;
}
