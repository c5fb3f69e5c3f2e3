// Sub-groups of SIZE lanes, the last of which is short, on numbers of the type T.

#define LANE ((int)get_sub_group_local_id())
#define LANES ((int)get_sub_group_size())

static T value_of(int lane) {
    return (lane * 5 + get_sub_group_id()) % 7;
}

static T sum_of(uint lanes) {
    T sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += lanes >> lane & 1 ? value_of(lane) : 0;
    return sum;
}

static uint below(int lane) {
    return (1UL << lane) - 1;
}

static void queries(CONTEXT) {
    int id = get_local_linear_id(), size = get_local_size(0) * get_local_size(1);
    CHECK(get_max_sub_group_size() == SIZE && get_sub_group_id() == id / SIZE && LANE == id % SIZE);
    CHECK(get_num_sub_groups() == (size + SIZE - 1) / SIZE && get_enqueued_num_sub_groups() == get_num_sub_groups());
    CHECK(LANES == min(SIZE, size - id / SIZE * SIZE));
    CHECK(all(get_sub_group_eq_mask() == (uint4)(1u << LANE, 0, 0, 0)) && get_sub_group_lt_mask().x == below(LANE));
    CHECK(get_sub_group_le_mask().x == below(LANE + 1) && get_sub_group_ge_mask().x == below(SIZE) - below(LANE));
    CHECK(get_sub_group_gt_mask().x == below(SIZE) - below(LANE + 1));
}

static void with_all_lanes(CONTEXT) {
    T x = value_of(LANE);
    CHECK(sub_group_reduce_add(x) == sum_of(~0u));
    CHECK(sub_group_scan_inclusive_add(x) == sum_of(below(LANE + 1)));
    CHECK(sub_group_scan_exclusive_add(x) == sum_of(below(LANE)));
    CHECK(sub_group_reduce_max((T)LANE) == LANES - 1);
    CHECK(sub_group_scan_exclusive_min((char)LANE) == (LANE ? 0 : CHAR_MAX));
    CHECK(sub_group_all(LANE < SIZE) & sub_group_any(LANE == 1) & !sub_group_all(LANE) & !sub_group_any(zero));
    CHECK(sub_group_broadcast(x, 2) == value_of(2));
    CHECK(all(sub_group_broadcast((short3)(LANE, 5, -LANE), 1) == (short3)(1, 5, -1)));
    CHECK(sub_group_shuffle(x, LANES - 1 - LANE) == value_of(LANES - 1 - LANE));
    CHECK(sub_group_shuffle_up(x, 2) == value_of(LANE - 2) || LANE < 2);
    CHECK(sub_group_shuffle_down(x, 1) == value_of(LANE + 1) || LANE + 1 == LANES);
    if (LANES < SIZE)
        return;
    CHECK(sub_group_shuffle_xor(x, 3) == value_of(LANE ^ 3));
    CHECK(sub_group_rotate(x, -1) == value_of((LANE + SIZE - 1) % SIZE));
    CHECK(sub_group_clustered_rotate(x, 3, 4) == value_of(LANE / 4 * 4 + (LANE + 3) % 4));
    CHECK(intel_sub_group_shuffle_down(LANE, LANE + SIZE, 3) == LANE + 3);
    CHECK(intel_sub_group_shuffle_up(LANE - SIZE, LANE, 3) == LANE - 3);

    global ushort *block = (global ushort *)buffer + (get_group_id(0) * 16 + get_sub_group_id()) * 2 * SIZE;
    intel_sub_group_block_write_us2(block, (ushort2)(LANE, LANE + SIZE));
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    CHECK(block[2 * LANE + 1] == 2 * LANE + 1 && intel_sub_group_block_read_us2(block).y == LANE + SIZE);
}

static void with_some_lanes(CONTEXT, uint wanted) {
    uint lanes = wanted & below(LANES);
    if (!(lanes >> LANE & 1))
        return;
    T x = value_of(LANE);
    int first = ctz(lanes);
    uint4 ballot = sub_group_ballot(1);
    CHECK(all(ballot == (uint4)(lanes, 0, 0, 0)));
    CHECK(sub_group_ballot_bit_count(~ballot) == SIZE - popcount(lanes) && sub_group_inverse_ballot(ballot));
    CHECK(sub_group_ballot_exclusive_scan(ballot) == popcount(lanes & below(LANE)));
    CHECK(sub_group_ballot_inclusive_scan(ballot) == popcount(lanes & below(LANE + 1)));
    CHECK(sub_group_ballot_find_lsb(ballot) == first && sub_group_ballot_find_msb(ballot) == 31 - clz(lanes));
    CHECK(sub_group_ballot_bit_extract(ballot, 2) == (lanes >> 2 & 1));
    CHECK(sub_group_elect() == (LANE == first));
    CHECK(sub_group_broadcast_first(x) == value_of(first));
    CHECK(sub_group_non_uniform_all_equal((T)3) & !sub_group_non_uniform_all_equal(NAN + zero));
    CHECK(sub_group_non_uniform_reduce_add(x) == sum_of(lanes));
    CHECK(sub_group_non_uniform_scan_inclusive_add(x) == sum_of(lanes & below(LANE + 1)));
    CHECK(sub_group_non_uniform_scan_exclusive_add(x) == sum_of(lanes & below(LANE)));
    CHECK(sub_group_non_uniform_reduce_or(1u << LANE) == lanes);
    CHECK(sub_group_non_uniform_scan_exclusive_logical_and(2 << LANE % 2) == 1);
    CHECK(sub_group_clustered_reduce_add(x, 4) == sum_of(lanes & 15u << LANE / 4 * 4));
}

__attribute__((intel_reqd_sub_group_size(SIZE)))
TEST(queries(PASS_ON); with_all_lanes(PASS_ON); with_some_lanes(PASS_ON, 0xb5e0f36d); with_some_lanes(PASS_ON, 0x80010106))
