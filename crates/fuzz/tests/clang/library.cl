// global: 16
// local: 8
// offset: 0
// arguments: bits=32768 bits=1024 reals=1024
#pragma OPENCL FP_CONTRACT OFF
#define PUT(x) (out[at++] = (x))
#define REAL(x) { float r = (x); PUT(isnan(r) ? 1 : as_uint(r)); }
#define BOTH(f) PUT(f(i, j)); PUT(f(u, v)); PUT(f((char)i, (char)j)); PUT(f((ulong)i << 9, (ulong)j) >> 20);

kernel void library(global uint *out, global uint *bits, global const float *reals) {
    int id = get_global_id(0), at = 500 * id, i = bits[id], j = bits[id + 16], whole;
    uint u = i, v = j;
    float x = reals[id], y = reals[id + 16], unit = x / 40, part;
    float4 p = vload4(id, reals), q = vload4(id + 16, reals);

    BOTH(abs_diff) BOTH(add_sat) BOTH(sub_sat) BOTH(hadd) BOTH(rhadd) BOTH(min) BOTH(max) BOTH(mul_hi) BOTH(rotate)
    PUT(abs(i)); PUT(abs(u)); PUT(clz(u >> 9)); PUT(popcount(u)); PUT(clamp(i, -99, 99999)); PUT(clamp(u, 5u, 1u << 31));
    PUT(mad_hi(i, j, 7)); PUT(mad_hi(u, v, 7u)); PUT(mad_sat(i >> 15, j >> 15, i)); PUT(mad_sat(u >> 15, v >> 17, u));
    PUT(mul24(i >> 9, j >> 9)); PUT(mad24(u >> 9, v >> 9, u)); PUT(upsample((short)i, (ushort)j)); PUT(bitselect(i, j, 0xf0f0));

    REAL(acos(unit)) REAL(asinh(x)) REAL(atan2(x, y)) REAL(cbrt(x)) REAL(ceil(x)) REAL(copysign(x, y)) REAL(cospi(x))
    REAL(erfc(unit)) REAL(exp10(unit)) REAL(fdim(x, y)) REAL(fma(x, y, unit)) REAL(fmod(x, y)) REAL(hypot(x, y))
    REAL(fract(x, &part)) REAL(part) REAL(frexp(x, &whole)) PUT(whole); REAL(sincos(x, &part)) REAL(part)
    REAL(remquo(x, y, &whole)) PUT(whole); REAL(lgamma_r(x, &whole)) PUT(whole); PUT(ilogb(x)); REAL(ldexp(p, i & 7).z)
    REAL(maxmag(x, y)) REAL(nan(u)) REAL(nextafter(x, y)) REAL(pown(x, i & 15)) REAL(rootn(x, 3)) REAL(round(x))
    REAL(native_exp(unit)) REAL(native_divide(x, y)) REAL(half_recip(x)) REAL(rsqrt(x)) REAL((float)tanh((double)unit))
    REAL(clamp(p, -1.0f, 2.0f).y) REAL(degrees(x)) REAL(max(p, y).w) REAL(step(y, p).x) REAL(sign(x))
    REAL(cross(p, q).y) REAL(cross(p.xyz, q.xyz).z) REAL(fast_length(p.x)) REAL(length(x))

    PUT(isless(p, q).y); PUT(islessgreater(x, y)); PUT(isnormal(as_float(u))); PUT(signbit(p).z); PUT(isinf(x / 0));
    PUT(any(p < q)); PUT(all(p.xy < q.xy)); PUT(!(x >= y)); PUT(isunordered(x, as_float(u | 0x7f000000)));
    REAL(select(p, q, as_int4(q)).x) REAL(select(x, y, i & 1)) REAL(shuffle2(p, q, (uint2)(u, v)).y)
    REAL(p[u & 3]) REAL((p > q ? p : q.wzyx).y)

    PUT(convert_uchar_sat(i >> 22)); PUT(convert_int_sat(u)); PUT(convert_uint_sat(i)); PUT(convert_short_sat_rte(x * 2000));
    PUT(convert_int4_rtn(p).w); PUT(convert_uint_rtp(fabs(x))); REAL(convert_float_rtz(i)) REAL(convert_float_rtp(u))
    REAL(convert_float_rtn(x * 1.1)) PUT(as_uchar8((uint2)(u, v)).s5); PUT(as_ulong(p.xy) >> 24); PUT(as_short2(u).y);

    global half *halves = (global half *)(out + at);
    vstore_half_rtz(x, 0, halves); vstore_half(y, 1, halves); vstore_half3_rtp(p.xyz, 1, halves); vstorea_half2(q.xy, 3, halves);
    at += 4;
    REAL(vload_half(1, halves)) REAL(vload_half3(1, halves).z) REAL(vloada_half2(3, halves).y)
    vstore3(vload3(id, bits).zyx, 0, out + at);
}
