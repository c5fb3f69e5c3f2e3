// launch: --global 64 --local 16 --arg a=zeros:64
kernel void half_filled_tile(global int *a) {
    local int tile[16];
    int l = get_local_id(0);
    if (l < 8)
        tile[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = tile[15 - l]; // fault: uninitialized read
}
