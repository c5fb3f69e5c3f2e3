kernel void relaxation(global const float *start, global float *end) {
    int i = get_global_id(0);
    float x = start[i];
    for (int step = 0; step < 200; step++) {
#ifdef ADVISED
        x = 0.9f * x * (1.1f - x) + 0.2f;
#else
        x = 0.9 * x * (1.1 - x) + 0.2; // advice: a float becomes a double
#endif
    }
    end[i] = x;
}
