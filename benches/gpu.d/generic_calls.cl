// Real calls, which take pointers into every space, and a table, a variable and local memory past the static limit.
constant int squares[8] = {0, 1, 4, 9, 16, 25, 36, 49};
global int bias = 1000;
global int *global to_bias = &bias;

__attribute__((noinline)) int bump(int *at, int by) {
    *at += by;
    return to_local(at) ? 1 : to_private(at) ? 2 : 3;
}

kernel void generic_calls(global int *out, local int *dynamic, int pick) {
    local int wide[14000];
    int lid = get_local_id(0), own = lid;
    wide[200 * lid] = dynamic[lid] = out[get_global_id(0)] = lid;
    local int *first = lid % 2 ? wide : 0;
    int spaces = bump(&wide[200 * lid], squares[pick]) + 10 * bump(&own, squares[lid % 8]);
    spaces += 100 * bump(&out[get_global_id(0)], *to_bias) + bump(&dynamic[lid], first != 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] += spaces + own + wide[200 * (63 - lid)] + dynamic[63 - lid];
}
