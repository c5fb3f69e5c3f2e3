// The 16-bit storage format of vload_half and vstore_half: a sign, 5 bits of exponent and 10 of fraction.

enum Rounding { TO_NEAREST, TOWARD_ZERO, UPWARD, DOWNWARD };

#define HALF_INFINITY 0x7c00u
#define HALF_NAN 0x7e00u

float from_half_f32(ushort stored) {
    uint magnitude = stored & 0x7fffu;
    uint rebias = select(112u << 23, 224u << 23, magnitude >= HALF_INFINITY);
    uint normal = (magnitude << 13) + rebias;
    uint subnormal = as_uint((float)(int)magnitude * 0x1p-24f);
    return as_float(select(normal, subnormal, magnitude < 0x400u) | (stored & 0x8000u) << 16);
}

ushort to_half_f32(float x, int rounding) {
    uint magnitude = as_uint(x) & 0x7fffffffu;
    bool is_negative = as_int(x) < 0;
    uint exponent = magnitude >> 23;
    uint significand = (magnitude & 0x7fffffu) | select(0u, 0x800000u, exponent != 0);

    // 13 bits are dropped from a normal half, and more from a subnormal one.
    uint dropped = clamp(126 - (int)exponent, 13, 31);
    uint almost_one = (1u << dropped) - 1;
    bool goes_outward = rounding == select((int)UPWARD, (int)DOWNWARD, is_negative);
    uint to_even = (almost_one >> 1) + (significand >> dropped & 1);
    uint increment = select(select(0u, almost_one, goes_outward), to_even, rounding == TO_NEAREST);

    // The leading bit, and any carry out of the rounding, add to the exponent field.
    uint rounded = (max((int)exponent - 113, 0) << 10) + ((significand + increment) >> dropped);
    bool may_overflow = goes_outward | (rounding == TO_NEAREST) | (exponent == 255);
    uint bounded = min(rounded, select(HALF_INFINITY - 1, HALF_INFINITY, may_overflow));
    return select(bounded, HALF_NAN, magnitude > 0x7f800000u) | (as_uint(x) >> 16 & 0x8000u);
}

// Rounding to a float first does no harm if an inexact result is made odd, since that breaks every tie rightly.
ushort to_half_f64(double x, int rounding) {
    float truncated = convert_float_rtz(x);
    return to_half_f32(as_float(as_uint(truncated) | (truncated != x)), rounding);
}
