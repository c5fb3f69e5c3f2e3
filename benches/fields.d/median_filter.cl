// Photography: the median of each 3 by 3 window of bytes, by a partial selection sort.
kernel void median_filter(global const uchar *noisy, global uchar *clean, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1), count = 0;
    uchar window[9];
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            window[count++] = noisy[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
    for (int i = 0; i <= 4; i++)
        for (int j = i + 1; j < 9; j++)
            if (window[j] < window[i]) {
                uchar larger = window[i];
                window[i] = window[j];
                window[j] = larger;
            }
    clean[y * width + x] = window[4];
}
