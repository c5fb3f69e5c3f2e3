// A plain load polls even if its fence is in an inner loop.
// code has: lanes: 1 
// global: 192
// local: 32
// offset: 0
// arguments: small=768 bits=768
kernel void wait_with_an_inner_fence(global uint *turns, global uint *out) {
    int id = get_global_id(0);
    uint x = id;
    for (; turns[id] != 0; turns[id]--) {
        for (int round = 0; round < 40; round++) x = rotate(x, 7u) * 5 + 1;
        for (int i = 0; i < get_num_groups(0); i++) mem_fence(CLK_GLOBAL_MEM_FENCE);
    }
    out[id] = x;
}
