// Where instruction sets differ: saturation, NaN, halves, long shifts and narrow integers.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void edge_values(global const float *reals, global const int *words, global int8 *out) {
    size_t id = get_global_id(0);
    float x = reals[id];
    int n = words[id];
    out[id] = (int8)(convert_int_sat(x), convert_uint_sat_rte(x), isnan(x) ? 0 : as_ushort((half)x), as_int(fmin(x, 1.5f)),
                     n >> (n >> 8), (char)n / (char)(n >> 8 | 1), mul_hi(n, 0x7654321), clz(n) + 64 * popcount(n));
}
