// Vectors that are treated alike in every component stay as they lie in memory, also under a guard.
// code lacks: vunpck
// code lacks: gather
// global: 192
// local: 32
// offset: 0
// arguments: reals=9600 reals=9600 bits=2400 bits=1800 int=150
#pragma OPENCL FP_CONTRACT OFF
kernel void packed_elementwise(global const float16 *in, global float16 *out, global uchar16 *bytes,
                               global int *triples, int n) {
    int id = get_global_id(0);
    if (id >= n) return;
    float16 x = in[id];
    out[id] = x > 1.0f ? x * (float)n : -x;
    bytes[id] = add_sat(bytes[id], (uchar16)n);
    vstore3(vload3(id, triples) ^ n, id, triples);
}
