// Image coding: the quantized cosine transform of each 8 by 8 block, one group for each.
kernel void block_dct(global const uchar *pixels, constant float *basis, constant float *steps, global short *levels) {
    local float block[8][8], rows[8][8];
    int u = get_local_id(0), v = get_local_id(1), at = get_global_id(1) * get_global_size(0) + get_global_id(0);
    block[v][u] = pixels[at] - 128.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0.0f;
    for (int k = 0; k < 8; k++) sum += basis[u * 8 + k] * block[v][k];
    rows[v][u] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0.0f;
    for (int k = 0; k < 8; k++) sum += basis[v * 8 + k] * rows[k][u];
    levels[at] = (short)rint(sum / steps[v * 8 + u]);
}
