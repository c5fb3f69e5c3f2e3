// Computer vision: the shift at which a window of the left image differs least from the right one.
#define RADIUS 2

kernel void stereo_match(global const uchar *left, global const uchar *right, global uchar *disparity,
                         int width, int height, int shifts) {
    int x = get_global_id(0), y = get_global_id(1), choice = 0;
    if (x >= shifts + RADIUS && x < width - RADIUS && y >= RADIUS && y < height - RADIUS) {
        uint least = UINT_MAX;
        for (int shift = 0; shift < shifts; shift++) {
            uint cost = 0;
            for (int dy = -RADIUS; dy <= RADIUS; dy++)
                for (int dx = -RADIUS; dx <= RADIUS; dx++) {
                    int at = (y + dy) * width + x + dx;
                    cost += abs_diff(left[at], right[at - shift]);
                }
            if (cost < least) {
                least = cost;
                choice = shift;
            }
        }
    }
    disparity[y * width + x] = choice;
}
