// Databases: sums a column over the rows that pass a range test and a Bloom filter on their key, for each group.
kernel void filter_rows(global const int *dates, global const ulong *keys, global const int *prices,
                        global const uint *bloom, global long *totals, local long *partial,
                        int rows, int from, int to, uint bloom_mask) {
    long sum = 0;
    for (int row = get_global_id(0); row < rows; row += get_global_size(0)) {
        if (dates[row] < from || dates[row] >= to) continue;
        ulong hash = keys[row] * 0x9e3779b97f4a7c15ul;
        uint bits = 1u << (hash >> 59) | 1u << (hash >> 54 & 31);
        if ((bloom[hash >> 32 & bloom_mask] & bits) == bits) sum += prices[row];
    }
    int id = get_local_id(0);
    partial[id] = sum;
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step) partial[id] += partial[id + step];
    }
    if (id == 0) totals[get_group_id(0)] = partial[0];
}
