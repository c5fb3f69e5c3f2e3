// Each work-item walks along a row of its own, with a remainder, in 32-bit, 64-bit and 8-bit elements.
// global: 44
// local: 44
// offset: 0
// arguments: bits=8192 int=11 bits=176 bits=704
kernel void rows(global const uint *in, int length, global uint *out, global uchar16 *bytes) {
    int id = get_global_id(0);
    uint sum = 0;
    for (int k = 0; k < length; k++) sum = sum * 31 + in[id * length + k];
    for (int k = 0; k < length; k++) sum ^= ((global const ulong *)in)[id * length + k] >> (k + 20);
    out[id] = sum;
    if (id % 16 != 15 || id > 16) bytes[id] = rhadd(vload16(id, (global const uchar *)in), bytes[id].sFEDCBA9876543210);
}
