// Audio: changes the rate of 16-bit samples by up/down with a polyphase filter.
kernel void resample_audio(global const short *input, global const float *filters, global short *output,
                           int n, int up, int down, int taps) {
    int i = get_global_id(0);
    if (i >= n) return;
    long time = (long)i * down;
    int first = time / up, phase = time % up;
    float sum = 0.0f;
    for (int t = 0; t < taps; t++) sum += filters[phase * taps + t] * input[first + t];
    output[i] = convert_short_sat_rte(sum);
}
