// Neighbouring work-items shade with one material, which only the author knows.
kernel void shared_material(global const int *material_of, global const float *materials, global const float4 *light,
                            global float *out) {
    size_t id = get_global_id(0);
    global const float *material = materials + 64 * assume_uniform(material_of[id]);
    float4 incoming = light[id];
    float sum = 0.0f;
    for (int band = 0; band < 4; band++) sum += dot(incoming, vload4(4 * band, material));
    out[id] = sum;
}
