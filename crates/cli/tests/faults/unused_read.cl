// launch: --global 64 --local 16 --arg a=zeros:64 --arg b=zeros:64
kernel void unused_read(global const int *a, global int *b) {
    int i = get_global_id(0);
    int next = a[i + 1]; // fault: out-of-bounds access
    b[i] = a[i];
}
