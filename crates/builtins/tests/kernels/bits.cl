// Bit fields, reversals and dot products of bytes, against loops.

static void fields(CONTEXT, ulong x, uint offset, uint count) {
    ulong field = 0, inserted = x, reversed = 0;
    for (uint bit = 0; bit < count; bit++) {
        field |= (x >> (offset + bit) & 1) << bit;
        inserted = inserted & ~(1UL << (offset + bit)) | (~x >> bit & 1) << (offset + bit);
    }
    for (int bit = 0; bit < 64; bit++)
        reversed |= (x >> bit & 1) << (63 - bit);
    long extended = count > 0 && count < 64 && field >> (count - 1) ? field - (1UL << count) : field;
    CHECK(bitfield_extract_unsigned(x, offset, count) == field && bitfield_extract_signed(x, offset, count) == extended);
    CHECK(bitfield_insert(x, ~x, offset, count) == inserted);
    CHECK(bit_reverse(x) == reversed && bit_reverse((uchar)x) == reversed >> 56 && bit_reverse((uint)x) == reversed >> 32);
    if (offset + count <= 16)
        CHECK(bitfield_extract_signed((ushort2)x, offset, count).y == extended);
}

static void dots(CONTEXT, uint a, uint b) {
    int4 signed_a = convert_int4(as_char4(a)), unsigned_b = convert_int4(as_uchar4(b));
    int4 mixed = signed_a * unsigned_b, squares = unsigned_b * unsigned_b;
    int sum = mixed.x + mixed.y + mixed.z + mixed.w;
    uint norm = squares.x + squares.y + squares.z + squares.w;
    CHECK(dot(as_char4(a), as_uchar4(b)) == sum && dot_4x8packed_us_int(b, a) == sum);
    CHECK(dot(as_uchar4(b), as_uchar4(b)) == norm && dot_4x8packed_ss_int(0x80808080, 0x80808080 + zero) == 65536);
    CHECK(dot_acc_sat(as_uchar4(b), as_char4(a), INT_MIN + 9) == add_sat(sum, INT_MIN + 9));
    CHECK(dot_acc_sat_4x8packed_uu_uint(b, b, UINT_MAX - 70000) == add_sat(norm, UINT_MAX - 70000));
}

static void all_sizes(CONTEXT) {
    uint id = get_global_id(0);
    ulong x = (id + 1) * 0x9e3779b97f4a7c15;
    for (uint offset = 0; offset <= 64 - id; offset += 7)
        fields(PASS_ON, x, offset, id);
    fields(PASS_ON, x, 0, 64);
    dots(PASS_ON, x >> 32, x);
}

TEST(all_sizes(PASS_ON))
