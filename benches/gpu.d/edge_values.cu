extern "C" __global__ void edge_values(const float *reals, const int *words, int *out) {
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
    float x = reals[id];
    int n = words[id];
    unsigned short half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(x));
    int all[] = {__float2int_rz(x), (int)__float2uint_rn(x), x != x ? 0 : half, __float_as_int(fminf(x, 1.5f)),
                 n >> (n >> 8 & 31), (signed char)n / (signed char)(n >> 8 | 1), __mulhi(n, 0x7654321),
                 __clz(n) + 64 * __popc(n)};
    for (int i = 0; i < 8; i++) out[8 * id + i] = all[i];
}
