// Narrow integers, and the integer built-ins against wider arithmetic.
// global: 1
// local: 1
// offset: 0
// arguments: failures=256
#define CHECK(fact) if (!(fact)) failures[__LINE__] = 1

kernel void integers(global char *failures) {
    bool truth = 256;
    CHECK(++truth == 1 && !--truth);
    uchar byte = 250;
    CHECK((byte += 10) == 4 && (byte -= 5.5f - 3) == 1);
    char least = -128;
    CHECK((least /= -1) == -128 && (least >>= 9) == -1);
    CHECK(ctz(8) == 3 && ctz(0) == 32 && clz((uchar)1) == 7);
    CHECK(rotate((uchar)0x81, (uchar)1) == 3 && bitselect(0xf0, 0x0f, 0x3c) == 0xcc);

    for (int x = -128; x < 128; x += 5) {
        for (int y = -128; y < 128; y += 15) {
            char p = x, q = y;
            uchar r = x, s = y;
            CHECK(add_sat(p, q) == clamp(x + y, -128, 127) && sub_sat(p, q) == clamp(x - y, -128, 127));
            CHECK(add_sat(r, s) == min(r + s, 255) && sub_sat(r, s) == max(r - s, 0));
            CHECK(hadd(p, q) == (x + y) >> 1 && rhadd(p, q) == (x + y + 1) >> 1);
            CHECK(hadd(r, s) == (r + s) >> 1 && rhadd(r, s) == (r + s + 1) >> 1);
            CHECK(abs_diff(p, q) == abs(x - y) && mul_hi(p, q) == (x * y) >> 8 && upsample(p, s) == x * 256 + s);
            CHECK(mad_sat(p, q, (char)(x ^ y)) == clamp(x * y + (x ^ y), -128, 127));
            CHECK(mad_sat(p, (char)1, q) == add_sat(p, q) && mad_sat(r, s, r) == min(r * s + r, 255));
            CHECK(convert_uchar_sat(x * y) == clamp(x * y, 0, 255) && convert_char_sat(r) == min((int)r, 127));
        }
    }
}
