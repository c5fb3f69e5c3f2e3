// A row's first vector is off, yet the loop takes the row's loaded value from it.
// global: 32 6
// local: 32 6
// offset: 0 0
// arguments: bits=24 bits=768 int=5
kernel void row_leader_loads_nothing(global const uint *rows, global uint *out, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= 20) {
        uint value = rows[y];
        for (int i = 0; i < n; i++) value = value * 3 + i;
        out[y * 32 + x] = value;
    }
}
