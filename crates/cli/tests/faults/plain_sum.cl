// launch: --global 64 --local 16 --arg a=zeros:64 --arg sum=zeros:1
kernel void plain_sum(global const int *a, global int *sum) {
    int i = get_global_id(0);
    *sum += a[i] + 1; // fault: data race
}
