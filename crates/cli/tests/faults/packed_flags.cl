// launch: --global 64 --local 16 --arg a=zeros:2
kernel void packed_flags(global uint *a) {
    uint i = get_global_id(0);
    a[i / 32] |= 1u << i % 32; // fault: data race
}
