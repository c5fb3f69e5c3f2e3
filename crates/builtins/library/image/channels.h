// Where a colour's four components lie among the bits of a texel, and what those bits mean.

enum Meaning { SIGNED_FRACTION, UNSIGNED_FRACTION, SIGNED_INTEGER, UNSIGNED_INTEGER, HALF_FLOAT, FULL_FLOAT };

#define ORDER(name) [CLK_##name - CLK_R]
#define TYPE(name) [CLK_##name - CLK_SNORM_INT8]
#define ABSENT -1

// For each order, the channel that holds red, green, blue and alpha. Channels count from the lowest bits.
constant char CHANNELS[][4] = {
    ORDER(R) = {0, ABSENT, ABSENT, ABSENT},
    ORDER(A) = {ABSENT, ABSENT, ABSENT, 0},
    ORDER(RG) = {0, 1, ABSENT, ABSENT},
    ORDER(RA) = {0, ABSENT, ABSENT, 1},
    ORDER(RGB) = {2, 1, 0, ABSENT},
    ORDER(RGBA) = {0, 1, 2, 3},
    ORDER(BGRA) = {2, 1, 0, 3},
    ORDER(ARGB) = {1, 2, 3, 0},
    ORDER(INTENSITY) = {0, 0, 0, 0},
    ORDER(LUMINANCE) = {0, 0, 0, ABSENT},
    ORDER(DEPTH) = {0, ABSENT, ABSENT, ABSENT},
    ORDER(sRGBA) = {0, 1, 2, 3},
    ORDER(sBGRA) = {2, 1, 0, 3},
    ORDER(ABGR) = {3, 2, 1, 0},
};

constant struct {
    char meaning;
    char width;
    // Green has this many more bits, which move red up.
    char green_bonus;
} TYPES[] = {
    TYPE(SNORM_INT8) = {SIGNED_FRACTION, 8},
    TYPE(SNORM_INT16) = {SIGNED_FRACTION, 16},
    TYPE(UNORM_INT8) = {UNSIGNED_FRACTION, 8},
    TYPE(UNORM_INT16) = {UNSIGNED_FRACTION, 16},
    TYPE(UNORM_SHORT_565) = {UNSIGNED_FRACTION, 5, 1},
    TYPE(UNORM_SHORT_555) = {UNSIGNED_FRACTION, 5},
    TYPE(UNORM_INT_101010) = {UNSIGNED_FRACTION, 10},
    TYPE(SIGNED_INT8) = {SIGNED_INTEGER, 8},
    TYPE(SIGNED_INT16) = {SIGNED_INTEGER, 16},
    TYPE(SIGNED_INT32) = {SIGNED_INTEGER, 32},
    TYPE(UNSIGNED_INT8) = {UNSIGNED_INTEGER, 8},
    TYPE(UNSIGNED_INT16) = {UNSIGNED_INTEGER, 16},
    TYPE(UNSIGNED_INT32) = {UNSIGNED_INTEGER, 32},
    TYPE(HALF_FLOAT) = {HALF_FLOAT, 16},
    TYPE(FLOAT) = {FULL_FLOAT, 32},
};

HELPER int meaning_of(__image image) { return TYPES[type_of(image)].meaning; }
HELPER bool is_srgb(__image image) { return order_of(image) - (CLK_sRGBA - CLK_R) <= CLK_sBGRA - CLK_sRGBA; }
HELPER int4 channels_of(__image image) { return convert_int4(vload4(0, CHANNELS[order_of(image)])); }

// For each component: how many bits it has, where they start, and a mask of as many.
HELPER int4 widths_of(__image image) {
    return (int)TYPES[type_of(image)].width + (int4)(0, TYPES[type_of(image)].green_bonus, 0, 0);
}

HELPER int4 positions_of(__image image) {
    int4 evenly = max(channels_of(image), 0) * TYPES[type_of(image)].width;
    return evenly + (int4)(TYPES[type_of(image)].green_bonus, 0, 0, 0);
}

HELPER uint4 masks_of(__image image) { return (uint4)UINT_MAX >> as_uint4(32 - widths_of(image)); }
