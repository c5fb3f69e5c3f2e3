// A value that a row shares crosses a barrier, after the row's first vectors have returned.
// global: 64 4
// local: 64 4
// offset: 0 0
// arguments: bits=1024 bits=1024 bits=8192
kernel void carried(global const uint *rows, global uint *result, global uint *more) {
    uint id = get_local_id(1) * 64 + get_local_id(0);
    local uint tile[256];
    tile[id] = rows[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    uint shared = tile[get_local_id(1)] * 9;
    if (id < 47) {
        result[id] = shared;
        return;
    }
    more[(255 - id) * 8] = tile[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    result[id] = shared;
}
