// global: 32
// local: 16
// offset: 0
// arguments: bits=8192 bits=1024
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

kernel void groups(global uint *out, global const uint *bits) {
    uint u = bits[get_global_id(0)], lane = get_sub_group_local_id();
    int i = u;
    out += 64 * get_global_id(0);
    *out++ = work_group_reduce_add(u) + work_group_scan_inclusive_min(i) + work_group_scan_exclusive_max(u);
    *out++ = work_group_broadcast(u, 3) + work_group_any(u < 1u << 28) + 2 * work_group_all(u > 1u << 27);
    *out++ = sub_group_reduce_max(i) + sub_group_scan_inclusive_add(u) + sub_group_broadcast(u, 2);
    *out++ = sub_group_any(i > 1 << 30) + 2 * sub_group_all(u > 1u << 28) + 4 * get_sub_group_id() + 64 * get_num_sub_groups();
    *out++ = sub_group_shuffle(u, 7 - lane) + sub_group_shuffle_xor(u, 1) + get_sub_group_size() + get_local_linear_id();
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (u & 8) {
        uint4 ballot = sub_group_ballot(u & 16);
        *out++ = ballot.x + 256 * sub_group_ballot_bit_count(ballot) + 4096 * sub_group_ballot_exclusive_scan(ballot);
        *out++ = sub_group_broadcast_first(u) + sub_group_elect() + get_sub_group_lt_mask().x;
        *out++ = sub_group_non_uniform_reduce_xor(u) + sub_group_non_uniform_scan_inclusive_mul(u);
        *out++ = sub_group_non_uniform_reduce_logical_and(u & 6) + sub_group_clustered_reduce_min(i, 4);
    }
}
