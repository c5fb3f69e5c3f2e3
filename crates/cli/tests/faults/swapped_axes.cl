// launch: --global 16,4 --local 8,2 --arg a=zeros:64 --arg width=16
kernel void swapped_axes(global int *a, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    a[x * width + y] = x; // fault: out-of-bounds access
}
