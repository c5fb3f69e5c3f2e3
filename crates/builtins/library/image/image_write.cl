// Writes of images, by the specification's "Conversion Rules". A write outside the image is undefined, and is dropped.

#include "image.h"
#include "channels.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

HELPER uint either(uint4 parts) { return parts.x | parts.y | parts.z | parts.w; }

// Packs the low bits of each component. Where several components read one channel, red is the one that writes it.
HELPER void store(__image image, int kind, int3 at, uint4 components) {
    int4 channels = channels_of(image), positions = positions_of(image);
    int4 is_stored = channels != ABSENT & channels != (int4)(ABSENT, channels.xxx);
    uint4 placed = (components & masks_of(image) & as_uint4(is_stored)) << as_uint4(positions & 31);
#define WORD(index) either(placed & as_uint4(positions >> 5 == index))
    uint4 bits = (uint4)(WORD(0), WORD(1), WORD(2), WORD(3));
    if (!contains(image, kind, at))
        return;
    global uchar *texel = address_of(image, kind, at);
    switch (texel_size(image)) {
    case 1: *texel = bits.x; break;
    case 2: *(global ushort *)texel = bits.x; break;
    case 4: *(global uint *)texel = bits.x; break;
    case 8: vstore2(bits.xy, 0, (global uint *)texel); break;
    default: vstore4(bits, 0, (global uint *)texel);
    }
}

// 1.055 * linear ^ (1 / 2.4) - 0.055 is nearly a polynomial of the fourth root. This least-squares fit is within 0.005
// of a byte's unit, where the specification allows 0.1.
HELPER float3 to_srgb(float3 linear) {
    float3 root = sqrt(sqrt(fmin(linear, 1.0f)));
    float3 curve = -0.06170004f + root * (0.16534432f + root * (1.24396175f + root * (-0.55891129f + root * (0.27524421f + root * -0.06395f))));
    return linear >= 0.0031308f ? curve : 12.92f * linear;
}

// Rounds to even and saturates. NaN gives zero.
HELPER uint4 quantized(float4 colour, int4 least, int4 most) {
    float4 scaled = (colour == colour ? colour : 0) * convert_float4(most);
    float4 raised = scaled < convert_float4(least) ? convert_float4(least) : scaled;
    return as_uint4(convert_int4(rint(raised > convert_float4(most) ? convert_float4(most) : raised)));
}

HELPER uint4 encoded(__image image, float4 colour) {
    int4 most = as_int4(masks_of(image));
    if (is_srgb(image))
        colour.xyz = to_srgb(colour.xyz);
    switch (meaning_of(image)) {
    case SIGNED_FRACTION: return quantized(colour, ~(most >> 1), most >> 1);
    case UNSIGNED_FRACTION: return quantized(colour, 0, most);
    case HALF_FLOAT: return convert_uint4(as_ushort4(convert_half4(colour)));
    default: return as_uint4(colour);
    }
}

void image_store_f32(__image image, int kind, int4 at, float4 colour) {
    store(image, kind, at.xyz, encoded(image, colour));
}

void image_store_i32(__image image, int kind, int4 at, int4 colour) {
    int4 most = as_int4(masks_of(image) >> 1);
    store(image, kind, at.xyz, as_uint4(clamp(colour, ~most, most)));
}

void image_store_u32(__image image, int kind, int4 at, uint4 colour) {
    store(image, kind, at.xyz, min(colour, masks_of(image)));
}
