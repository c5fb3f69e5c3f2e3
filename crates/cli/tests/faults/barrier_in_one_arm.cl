// launch: --global 64 --local 16 --arg a=zeros:64
kernel void barrier_in_one_arm(global int *a) {
    if (get_local_id(0) < 8)
        barrier(CLK_GLOBAL_MEM_FENCE); // fault: divergent barrier
    a[get_global_id(0)] = 1;
}
