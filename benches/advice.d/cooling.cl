kernel void cooling(global const float *masses, global float *heat) {
    int i = get_global_id(0);
    float mass = masses[i], own = 100.0f;
#ifdef ADVISED
    float lightness = 1.0f / mass;
#endif
    for (int step = 0; step < 100; step++) {
#ifdef ADVISED
        own -= (own - 20.0f) * lightness;
#else
        own -= (own - 20.0f) / mass; // advice: a division
#endif
    }
    heat[i] = own;
}
