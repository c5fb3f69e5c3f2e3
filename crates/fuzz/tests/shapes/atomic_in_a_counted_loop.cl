// An atomic that decides a branch, but not when its loop ends, waits for nobody.
// code has: lanes: 16
// global: 192
// local: 32
// offset: 0
// arguments: bits=768 small=768 bits=768 int=9
kernel void atomic_in_a_counted_loop(global const uint *in, global uint *seen, global uint *found, int n) {
    int id = get_global_id(0);
    uint x = in[id];
    for (int i = 0; i < n; i++) {
        for (int round = 0; round < 40; round++) x = rotate(x, 7u) * 5 + i;
        if (x % 8 == 0 && atomic_inc(&seen[id]) == 3) atomic_xchg(&found[id], x);
    }
}
