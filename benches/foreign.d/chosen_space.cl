// Whether a generic pointer leads to private, local or global memory depends on the work-item, after a barrier.
int sum(const int *numbers) { return numbers[0] + numbers[1] + numbers[2]; }

kernel void chosen_space(global const int *in, global int *out) {
    local int tile[16];
    int own[3], id = get_global_id(0);
    tile[get_local_id(0)] = in[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < 3; i++) own[i] = in[id] * i + 1;
    out[id] = sum(id % 3 == 0 ? (const int *)own : id % 3 == 1 ? (const int *)tile : (const int *)in);
}
