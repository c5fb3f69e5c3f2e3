// Saturation, the rounding modes, and `half`.
// global: 1
// local: 1
// offset: 0
// arguments: failures=256
#define CHECK(fact) if (!(fact)) failures[__LINE__] = 1

#define NARROW(name, store) ushort name(float x) { ushort bits; store(x, 0, (half *)&bits); return bits; }
NARROW(nearest, vstore_half)
NARROW(inward, vstore_half_rtz)
NARROW(upward, vstore_half_rtp)
NARROW(downward, vstore_half_rtn)

float widen(ushort bits) { return vload_half(0, (half *)&bits); }

kernel void conversions(global char *failures) {
    CHECK(convert_int_sat(NAN) == 0 && convert_int_sat(3e9f) == INT_MAX && convert_int_sat(-3e9f) == INT_MIN);
    CHECK(convert_uint_sat(-1.f) == 0 && convert_uint_sat(NAN) == 0 && convert_ulong_sat(1e30) == ULONG_MAX);
    CHECK(convert_uchar_sat_rte(254.5f) == 254 && convert_uchar_sat_rtp(255.5f) == 255 && convert_int_rtn(-.5f) == -1);
    CHECK(convert_float_rtz(INT_MAX) == 0x1.fffffep30f && convert_float_rtp(16777217) == 16777218);
    CHECK(convert_float_rtn(-16777217) == -16777218 && convert_float_rtz(-16777219) == -16777218);
    CHECK(convert_float_rtn(ULONG_MAX) == 0x1.fffffep63f && convert_float_rtp(UINT_MAX) == 0x1p32f);
    CHECK(convert_float_rtz(1e300) == FLT_MAX && convert_float_rtp(1e-300) == 0x1p-149f);
    CHECK(convert_float_rtn(-1e-300) == -0x1p-149f && convert_float_rtp(-1e300) == -FLT_MAX);

    for (int h = 0; h < 0x7c00; h += h < 8 || h > 0x7b80 ? 1 : 127) {
        float x = widen(h), tie = (x + (h == 0x7bff ? 65536 : widen(h + 1))) / 2;
        CHECK(nearest(x) == h && inward(x) == h && upward(x) == h && downward(-x) == (h | 0x8000));
        CHECK(nearest(tie) == ((h + 1) & ~1) && inward(tie) == h && upward(tie) == h + 1 && downward(tie) == h);
        CHECK(downward(-tie) == ((h + 1) | 0x8000) && nearest(nextafter(tie, 1e9f)) == h + 1);
    }
    CHECK(widen(0x3c00) == 1 && widen(1) == 0x1p-24f && isinf(widen(0xfc00)) && isnan(widen(0x7e00)));
    CHECK(inward(INFINITY) == 0x7c00 && inward(1e30f) == 0x7bff && nearest(1e30f) == 0x7c00);
    CHECK(isnan(widen(nearest(NAN))) && upward(1e-44f) == 1 && nearest(1e-44f) == 0);
}
