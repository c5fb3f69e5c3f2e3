// A loop that a poll ends only by way of control flow still gets one lane.
// code has: lanes: 1 
// global: 192
// local: 32
// offset: 0
// arguments: small=768 bits=768
kernel void wait_through_a_flag(volatile global uint *turns, global uint *out) {
    int id = get_global_id(0);
    uint x = id;
    for (bool done = false; !done;) {
        for (int round = 0; round < 40; round++) x = rotate(x, 7u) * 5 + 1;
        if (turns[id] == 0) {
            out[id] = x;
            done = true;
        } else {
            turns[id]--;
        }
    }
}
