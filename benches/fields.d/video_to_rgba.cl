// Video: a frame with interleaved chroma at half the resolution, to RGBA.
kernel void video_to_rgba(global const uchar *luma, global const uchar2 *chroma, global uchar4 *pixels, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    int light = 298 * (luma[y * width + x] - 16) + 128;
    int2 c = convert_int2(chroma[y / 2 * (width / 2) + x / 2]) - 128;
    int3 rgb = (int3)(light + 409 * c.y, light - 100 * c.x - 208 * c.y, light + 516 * c.x) >> 8;
    pixels[y * width + x] = (uchar4)(convert_uchar3_sat(rgb), 255);
}
