// launch: --global 64 --local 16 --arg a=zeros:64
kernel void reset_beside_atomics(global int *a) {
    local int count;
    if (get_local_id(0) == 0)
        count = 0; // fault: data race
    atomic_inc(&count); // and here
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = count;
}
