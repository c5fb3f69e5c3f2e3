// launch: --global 64 --local 16 --arg a=zeros:64 --arg b=zeros:64
kernel void missing_barrier(global const int *a, global int *b) {
    local int tile[16];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[l] = a[i] + i; // fault: data race
    b[i] = tile[15 - l]; // and here
}
