// launch: --global 64 --local 16 --arg a=zeros:64 --arg b=zeros:64
kernel void tile_without_halo(global const float *a, global float *b) {
    local float tile[16];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = a[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    float right = tile[l + 1]; // fault: out-of-bounds access
    b[i] = right;
}
