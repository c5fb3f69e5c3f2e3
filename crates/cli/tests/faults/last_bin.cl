// launch: --global 64 --local 16 --arg bins=zeros:8
kernel void last_bin(global int *bins) {
    int bin = get_global_id(0) % 9;
    atomic_inc(&bins[bin]); // fault: out-of-bounds access
}
