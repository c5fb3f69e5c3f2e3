// The functions whose result for a half is not that for a float, rounded. All others are computed in float.

half fract_f16(half x, private half *whole) {
    *whole = floor(x);
    half fraction = x - *whole;
    half bounded = fraction > 0x1.ffcp-1h ? 0x1.ffcp-1h : fraction;
    return (x == 0) | isinf(x) ? copysign(0.0h, x) : bounded;
}

// A quiet NaN that carries as much of the code as fits.
half nan_f16(ushort code) {
    return as_half((ushort)(0x7e00 | (code & 0x01ff)));
}

half nextafter_f16(half x, half y) {
    bool outward = (x < y) == (x > 0);
    half next = as_half((ushort)(as_ushort(x) + (outward ? 1 : -1)));
    next = x == 0 ? copysign(0x1p-24h, y) : next;
    next = x == y ? y : next;
    return isnan(x) | isnan(y) ? x + y : next;
}
