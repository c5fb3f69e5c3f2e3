// launch: --global 64 --local 16 --arg a=zeros:64 --arg b=zeros:64
kernel void barrier_between_groups(global int *a, global int *b) {
    int i = get_global_id(0);
    a[i] = i; // fault: data race
    barrier(CLK_GLOBAL_MEM_FENCE);
    b[i] = a[(i + 16) % 64]; // and here
}
