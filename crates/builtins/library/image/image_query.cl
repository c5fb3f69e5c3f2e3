// What get_image_width and its kin ask.

#include "image.h"

int image_width_i32(__image image, int kind) { return descriptor(image)->extent[0]; }
int image_height_i32(__image image, int kind) { return descriptor(image)->extent[1]; }
int image_depth_i32(__image image, int kind) { return descriptor(image)->extent[2]; }
int image_layers_i32(__image image, int kind) { return descriptor(image)->extent[dimensions(kind)]; }
int image_order_i32(__image image, int kind) { return CLK_R + order_of(image); }
int image_data_type_i32(__image image, int kind) { return CLK_SNORM_INT8 + type_of(image); }
