// Reverses each group's part of an array. It has a race on purpose: see docs/debugging.md.
kernel void reverse(global int *values) {
    local int tile[64];
    int i = get_global_id(0), l = get_local_id(0);
    tile[l] = values[i];
    values[i] = tile[63 - l];
}
