// What a kernel knows about an image. The runtime's `image` module writes the descriptor and the format word.
//
// The kind is always a constant, and so are the format and the sampler once a kernel is compiled for a launch. Every
// test of those then folds away, and the only test left to a work-item is whether its texel exists.

enum Kind { D1, D1_ARRAY, D1_BUFFER, D2, D2_ARRAY, D2_DEPTH, D2_ARRAY_DEPTH, D3 };

typedef struct {
    global uchar *texels;
    long row_pitch;
    long slice_pitch;
    // An array's layers lie along the first axis that each of them does not use.
    int extent[4];
} Descriptor;

#define HELPER static inline __attribute__((always_inline))

HELPER constant Descriptor *descriptor(__image image) { return (constant Descriptor *)__image_descriptor(image); }

// The order counts from CLK_R, and the type from CLK_SNORM_INT8.
HELPER uint order_of(__image image) { return __image_format(image) & 31; }
HELPER uint type_of(__image image) { return __image_format(image) >> 5 & 31; }
HELPER int texel_size(__image image) { return 1 << (__image_format(image) >> 10 & 7); }
HELPER bool is_large(__image image) { return __image_format(image) >> 13 & 1; }

// How many axes a sampler acts on.
HELPER int dimensions(int kind) { return kind <= D1_BUFFER ? 1 : kind == D3 ? 3 : 2; }
HELPER bool is_array(int kind) { return kind == D1_ARRAY || kind == D2_ARRAY || kind == D2_ARRAY_DEPTH; }

// Masks that are true for the axes that a sampler acts on, and for those and the axis of the layers.
HELPER int3 sampled_axes(int kind) { return (int3)(0, 1, 2) < dimensions(kind); }
HELPER int3 used_axes(int kind) { return (int3)(0, 1, 2) < dimensions(kind) + is_array(kind); }

HELPER int3 extent_of(__image image, int kind) {
    return used_axes(kind) ? vload3(0, descriptor(image)->extent) : 1;
}

HELPER bool contains(__image image, int kind, int3 at) {
    int3 is_outside = as_uint3(at) >= as_uint3(extent_of(image, kind)) & used_axes(kind);
    return !(is_outside.x | is_outside.y | is_outside.z);
}

// An offset of 32 bits lets a vector of work-items share one base address.
HELPER global uchar *address_of(__image image, int kind, int3 at) {
    constant Descriptor *place = descriptor(image);
    at &= used_axes(kind);
    long offset = is_large(image)
        ? (long)at.x * texel_size(image) + at.y * place->row_pitch + at.z * place->slice_pitch
        : (long)(at.x * texel_size(image) + at.y * (int)place->row_pitch + at.z * (int)place->slice_pitch);
    return place->texels + offset;
}
