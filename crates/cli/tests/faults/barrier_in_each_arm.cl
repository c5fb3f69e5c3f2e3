// launch: --global 64 --local 16 --arg a=zeros:64
kernel void barrier_in_each_arm(global int *a) {
    int i = get_global_id(0);
    if (i % 2 == 0) {
        a[i] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE); // fault: divergent barrier
    } else {
        barrier(CLK_GLOBAL_MEM_FENCE); // and here
        a[i] = 2;
    }
}
