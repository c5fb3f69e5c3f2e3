// Votes and shuffles that only some lanes reach: by two paths, in a loop that they leave apart, and after some finish.
__attribute__((intel_reqd_sub_group_size(32)))
kernel void warp_company(global const uint *in, global const uint *other, global uint4 *out) {
    size_t id = get_global_id(0);
    uint x = in[id], lane = get_sub_group_local_id();
    uint4 seen = 0;
    if (x % 3 == 0 || other[id] % 2 == 0) seen.x = sub_group_ballot(1).x;
    for (uint trip = 0; trip < x % 4; trip++) seen.y += sub_group_ballot(x & 16).x;
    seen.z = sub_group_shuffle(x, lane ^ 5);
    out[id] = seen;
    if (x & 32) return;
    out[id].w = sub_group_ballot(1).x;
}
