// Half precision: literals, arithmetic, conversions, and the math functions that are not simply a float's.

#define SAME(x, bits) (as_ushort(x) == (bits))

static void literals_and_arithmetic(CONTEXT) {
    half one = 1 + zero;
    CHECK(SAME(1.0h, 0x3c00) && SAME(HALF_MAX, 0x7bff) && SAME(0x1p-24h, 1) && SAME(M_PI_H, 0x4248));
    CHECK(sizeof(one + 1) == 2 && sizeof(one + 1.0f) == 4 && sizeof(half3) == 8);
    CHECK(one + HALF_EPSILON / 2 == 1 && SAME(one / 3, 0x3555) && isinf(HALF_MAX * (one + one)));
    CHECK(all((half4)(one, 2, 3, 4) * 0.5h == (half4)(0.5, 1, 1.5, 2)));
    CHECK(isnormal(HALF_MIN * one) && !isnormal(HALF_MIN * one / 2) && signbit(-(one - one)));
    CHECK(length((half2)(30000, 40000) * one) == 49984 && dot((half2)(300, 300), (half2)(300, -300) * one) == 0);
}

static void rounding_from_integers(CONTEXT) {
    CHECK(convert_half(2049 + zero) == 2048 && convert_half_rtp(2049 + zero) == 2050);
    CHECK(convert_half_rtz(-2051 + zero) == -2050 && convert_half_rtn(-2049L + zero) == -2050);
    CHECK(convert_half_rtz(INT_MIN + zero) == -HALF_MAX && convert_half_rtn(ULONG_MAX + zero) == HALF_MAX);
    CHECK(isinf(convert_half(65520 + zero)) && convert_half_rtp(LONG_MIN + zero) == -HALF_MAX);
    CHECK(convert_char_sat(300.0h + zero) == 127 && convert_int_sat((half)(zero - INFINITY)) == INT_MIN);
    CHECK(convert_ushort_sat_rtp(0x1p-24h + zero) == 1 && convert_long_sat((half)(NAN + zero)) == 0);
}

// `x` and `next` are neighbours.
static void between(CONTEXT, half x, half next) {
    double middle = ((double)x + next) / 2, above = nextafter(middle, 1e9);
    CHECK(nextafter(x, HALF_MAX) == next && nextafter(-next, 1.0h) == -x);
    CHECK(convert_half(middle) == (as_ushort(x) & 1 ? next : x) && convert_half(above) == next);
    CHECK(convert_half_rtz(above) == x && convert_half_rtp((float)middle) == next);
    CHECK(convert_half_rtn(-middle) == -next && convert_half_rtp(-(float)middle) == -x);
    half stored[2];
    vstore_half2_rtz((float2)(middle, -middle), 0, stored);
    CHECK(all(vload_half2(0, stored) == (float2)(x, -x)));

    half whole;
    int exponent;
    CHECK(fract(-next, &whole) < 1 && whole == floor(-next));
    CHECK(modf(next, &whole) + whole == next);
    half significand = frexp(next, &exponent);
    CHECK(ldexp(significand, exponent) == next && ilogb(next) == exponent - 1);
}

static void neighbours(CONTEXT) {
    for (int bits = get_global_id(0); bits < 0x7bff; bits += 5 * get_global_size(0) + 1)
        between(PASS_ON, as_half((ushort)bits), as_half((ushort)(bits + 1)));
}

TEST(literals_and_arithmetic(PASS_ON); rounding_from_integers(PASS_ON); neighbours(PASS_ON))
