// launch: --global 64 --local 16 --arg a=zeros:64 --arg b=zeros:64
kernel void const_cast_away(global const int *a, global int *b) {
    int i = get_global_id(0);
    b[i] = a[i];
    ((global int *)a)[i] = i; // fault: write to read-only memory
}
