constant int TABLE[] = {100, 200};
constant int *constant LAST = &TABLE[1];
global atomic_int visits = 40;

kernel void k(image2d_t image, sampler_t sampler, global int *out, int2 bias) {
    local int reds[2];
    size_t id = get_global_id(0), size = get_local_size(0);
    reds[get_local_id(0)] = rint(255 * read_imagef(image, sampler, (float2)(0.5f, 0.5f + 0.5f * id)).x);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = reds[size - 1 - get_local_id(0)] + *LAST * size + bias.y;
    if (atomic_fetch_add(&visits, 1) == 42)
        printf("%s %v2hld %.2f\n", "saved", bias, sinpi(0.5f / bias.x * 1000));
}
