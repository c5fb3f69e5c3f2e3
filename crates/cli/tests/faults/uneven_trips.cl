// launch: --global 64 --local 16 --arg a=zeros:64
kernel void uneven_trips(global int *a) {
    int i = get_global_id(0);
    for (int k = get_local_id(0); k < 20; k += 16) {
        a[i] += k;
        barrier(CLK_GLOBAL_MEM_FENCE); // fault: divergent barrier
    }
}
