// launch: --global 64 --local 16 --arg a=zeros:64
kernel void scan_in_place(global int *a) {
    local int sums[16];
    int l = get_local_id(0);
    sums[l] = l;
    for (int step = 1; step < 16; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int earlier = l >= step ? sums[l - step] : 0; // fault: data race
        sums[l] += earlier; // and here
    }
    a[get_global_id(0)] = sums[l];
}
