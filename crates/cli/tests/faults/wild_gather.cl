// launch: --global 64 --local 16 --arg a=zeros:64 --arg b=zeros:64
kernel void wild_gather(global const uint *a, global uint *b) {
    uint i = get_global_id(0);
    uint hash = (i + a[i]) * 2654435761u;
    b[i] = a[hash >> 4]; // fault: out-of-bounds access
}
