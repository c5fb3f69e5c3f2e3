kernel void falloff(global const float *distances, global float *light, float power) {
    int i = get_global_id(0);
    float base = 1.0f + distances[i];
#ifdef ADVISED
    light[i] = native_powr(base, power);
#else
    light[i] = pow(base, power); // advice: a built-in function
#endif
}
