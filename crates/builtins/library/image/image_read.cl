// Reads of images, by the specification's chapter "Image Addressing and Filtering".

#include "image.h"
#include "channels.h"
#include "srgb.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

HELPER uint addressing(uint sampler) { return sampler & 0xe; }

// Whether a sampler may lead outside the image. Without one, a texel that does not exist is undefined, and gets the
// border's colour too.
HELPER bool has_border(uint sampler) { return addressing(sampler) == CLK_ADDRESS_NONE | addressing(sampler) == CLK_ADDRESS_CLAMP; }

// A texel's bits. Those of the border are all zero.
HELPER uint4 bits_at(__image image, int kind, uint sampler, int3 at) {
    if (has_border(sampler) & !contains(image, kind, at))
        return 0;
    global uchar *texel = address_of(image, kind, at);
    switch (texel_size(image)) {
    case 1: return (uint4)(*texel, 0, 0, 0);
    case 2: return (uint4)(*(global ushort *)texel, 0, 0, 0);
    case 4: return (uint4)(*(global uint *)texel, 0, 0, 0);
    case 8: return (uint4)(vload2(0, (global uint *)texel), 0, 0);
    default: return vload4(0, (global uint *)texel);
    }
}

// Each component's bits, extended to 32.
HELPER int4 integers_at(__image image, int kind, uint sampler, int3 at) {
    uint4 bits = bits_at(image, kind, sampler, at);
    int4 positions = positions_of(image), unused = 32 - widths_of(image);
    uint4 words = positions < 64 ? (positions < 32 ? bits.xxxx : bits.yyyy) : (positions < 96 ? bits.zzzz : bits.wwww);
    uint4 lowered = words >> as_uint4(positions & 31);
    bool is_signed = meaning_of(image) == SIGNED_FRACTION | meaning_of(image) == SIGNED_INTEGER;
    return is_signed ? as_int4(lowered) << unused >> unused : as_int4(lowered & masks_of(image));
}

HELPER float4 reals_at(__image image, int kind, uint sampler, int3 at) {
    int4 stored = integers_at(image, kind, sampler, at), most = as_int4(masks_of(image));
    if (is_srgb(image))
        return (float4)(LINEAR_OF_SRGB[stored.x], LINEAR_OF_SRGB[stored.y], LINEAR_OF_SRGB[stored.z], stored.w / 255.0f);
    switch (meaning_of(image)) {
    case SIGNED_FRACTION: return convert_float4(max(stored, -(most >> 1))) / convert_float4(most >> 1);
    case UNSIGNED_FRACTION: return convert_float4(stored) / convert_float4(most);
    case HALF_FLOAT: return convert_float4(as_half4(convert_ushort4(stored)));
    default: return as_float4(stored);
    }
}

// A component that the image lacks is 0, or 1 if it is alpha.
HELPER int4 integer_colour(__image image, int4 stored) { return channels_of(image) == ABSENT ? (int4)(0, 0, 0, 1) : stored; }
HELPER float4 real_colour(__image image, float4 stored) { return channels_of(image) == ABSENT ? (float4)(0, 0, 0, 1) : stored; }

// Applies the addressing mode to a texel's coordinates. A layer is always clamped. So is everything else that has no
// border, even where a sound coordinate needs no clamp, so that no NaN leads outside the image.
HELPER int3 addressed(__image image, int kind, uint sampler, int3 at) {
    int3 extent = extent_of(image, kind);
    if (addressing(sampler) == CLK_ADDRESS_REPEAT)
        at += sampled_axes(kind) & ((extent & at < 0) - (extent & at >= extent));
    int3 clamped = clamp(at, 0, extent - 1);
    return has_border(sampler) ? (sampled_axes(kind) ? at : clamped) : clamped;
}

// The specification's u, v and w. A layer is not scaled, but rounded.
HELPER float3 in_texels(__image image, int kind, uint sampler, float3 at) {
    float3 place = at;
    if (addressing(sampler) == CLK_ADDRESS_REPEAT)
        place -= floor(place);
    if (addressing(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
        place = fabs(place - 2 * rint(0.5f * place));
    if (sampler & CLK_NORMALIZED_COORDS_TRUE)
        place *= convert_float3(extent_of(image, kind));
    return sampled_axes(kind) ? place : rint(at);
}

// A number too large for an int would come out as the smallest, which is right only if it is negative.
HELPER int3 to_index(float3 whole) { return convert_int3(whole > 0x1p30f ? 0x1p30f : whole); }

HELPER int3 nearest(__image image, int kind, uint sampler, float3 at) {
    return addressed(image, kind, sampler, to_index(floor(in_texels(image, kind, sampler, at))));
}

HELPER float4 blended(__image image, int kind, uint sampler, float3 at) {
    float3 place = in_texels(image, kind, sampler, at) - (sampled_axes(kind) ? (float3)0.5f : 0);
    float3 below = floor(place), fraction = place - below;
    int3 low = addressed(image, kind, sampler, to_index(below));
    int3 high = addressed(image, kind, sampler, to_index(below) + 1);
    float4 sum = -0.0f;
#pragma unroll
    for (int corner = 0; corner < 1 << dimensions(kind); corner++) {
        int3 is_high = (corner & (int3)(1, 2, 4)) != 0;
        float3 weights = sampled_axes(kind) ? (is_high ? fraction : 1 - fraction) : 1;
        sum = fma((float4)(weights.x * weights.y * weights.z), reals_at(image, kind, sampler, is_high ? high : low), sum);
    }
    return sum;
}

float4 image_load_f32(__image image, int kind, int4 at) {
    return real_colour(image, reals_at(image, kind, CLK_ADDRESS_NONE, at.xyz));
}

int4 image_load_i32(__image image, int kind, int4 at) {
    return integer_colour(image, integers_at(image, kind, CLK_ADDRESS_NONE, at.xyz));
}

float4 image_fetch_f32(__image image, int kind, uint sampler, int4 at) {
    return real_colour(image, reals_at(image, kind, sampler, addressed(image, kind, sampler, at.xyz)));
}

int4 image_fetch_i32(__image image, int kind, uint sampler, int4 at) {
    return integer_colour(image, integers_at(image, kind, sampler, addressed(image, kind, sampler, at.xyz)));
}

float4 image_sample_f32(__image image, int kind, uint sampler, float4 at) {
    if (sampler & CLK_FILTER_LINEAR)
        return real_colour(image, blended(image, kind, sampler, at.xyz));
    return real_colour(image, reals_at(image, kind, sampler, nearest(image, kind, sampler, at.xyz)));
}

// Integers are never blended.
int4 image_sample_i32(__image image, int kind, uint sampler, float4 at) {
    return integer_colour(image, integers_at(image, kind, sampler, nearest(image, kind, sampler, at.xyz)));
}
