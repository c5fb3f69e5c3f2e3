// A poll that reaches its test by way of shared memory still gets one lane.
// code has: lanes: 1 
// global: 192
// local: 32
// offset: 0
// arguments: small=768 bits=768
kernel void wait_through_local_memory(global uint *turns, global uint *out) {
    local uint seen[32];
    int id = get_global_id(0), own = get_local_id(0);
    uint x = id;
    do {
        for (int round = 0; round < 40; round++) x = rotate(x, 7u) * 5 + 1;
        seen[own] = atomic_dec(&turns[id]);
        atomic_xchg(&out[id], x);
    } while (seen[own] != 0);
}
