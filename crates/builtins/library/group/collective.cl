// Reductions and scans. This file is compiled once for each number T and each operator: COMBINED is what it makes of
// `a` and `b`, and IDENTITY is the value that changes nothing.
//
// A shuffle needs its source lane to run it too, so none stands under a condition.
#include "group_scratch.h"
#include "template.h"

#define LANE ((int)get_sub_group_local_id())
#define LANES ((int)get_max_sub_group_size())

static inline T combine(T a, T b) {
    return COMBINED;
}

// When every lane takes part, each step doubles the run of lanes that a value covers.

T NAME(sub_group_scan_inclusive)(T x) {
#pragma unroll
    for (int distance = 1; distance < LANES; distance *= 2) {
        T longer = combine(sub_group_shuffle_up(x, distance), x);
        x = select(x, longer, LANE >= distance);
    }
    return x;
}

T NAME(sub_group_scan_exclusive)(T x) {
    return select((T)IDENTITY, sub_group_shuffle_up(NAME(sub_group_scan_inclusive)(x), 1), LANE > 0);
}

T NAME(sub_group_reduce)(T x) {
    return sub_group_broadcast(NAME(sub_group_scan_inclusive)(x), get_sub_group_size() - 1);
}

// When only some take part, they form a list, and each step doubles how far a link reaches.

// -1 if there is none.
static inline int last_of(uint lanes) {
    return 31 - (int)clz(lanes);
}

static inline int previous_among(uint lanes) {
    return last_of(lanes & get_sub_group_lt_mask().x);
}

static inline T scan_among(T x, uint lanes, int most) {
    int link = previous_among(lanes);
#pragma unroll
    for (int reach = 1; reach < most; reach *= 2) {
        T longer = combine(sub_group_shuffle(x, link), x);
        x = select(x, longer, link >= 0);
        link = select(link, sub_group_shuffle(link, link), link >= 0);
    }
    return x;
}

T NAME(sub_group_non_uniform_scan_inclusive)(T x) {
    return scan_among(x, sub_group_ballot(1).x, LANES);
}

T NAME(sub_group_non_uniform_scan_exclusive)(T x) {
    uint lanes = sub_group_ballot(1).x;
    int previous = previous_among(lanes);
    return select((T)IDENTITY, sub_group_shuffle(scan_among(x, lanes, LANES), previous), previous >= 0);
}

T NAME(sub_group_clustered_reduce)(T x, uint size) {
    uint cluster = (~0u >> (32 - size)) << (LANE & -size);
    uint lanes = sub_group_ballot(1).x & cluster;
    return sub_group_shuffle(scan_among(x, lanes, min((int)size, LANES)), last_of(lanes));
}

T NAME(sub_group_non_uniform_reduce)(T x) {
    uint lanes = sub_group_ballot(1).x;
    return sub_group_shuffle(scan_among(x, lanes, LANES), last_of(lanes));
}

// A work-group scans its sub-groups' totals. `scanned` is the work-item's inclusive scan within its sub-group. The
// result is what all sub-groups before the one numbered `end` make together.
static inline T total_before(uint end, T scanned) {
    local T *totals = group_scratch();
    if (LANE == get_sub_group_size() - 1)
        totals[get_sub_group_id()] = scanned;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_linear_id() == 0) {
        T total = totals[0];
        for (uint id = 1; id < get_num_sub_groups(); id++)
            totals[id] = total = combine(total, totals[id]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    T before = select((T)IDENTITY, totals[max(end, 1u) - 1], end > 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    return before;
}

T NAME(work_group_reduce)(T x) {
    return total_before(get_num_sub_groups(), NAME(sub_group_scan_inclusive)(x));
}

T NAME(work_group_scan_inclusive)(T x) {
    T scanned = NAME(sub_group_scan_inclusive)(x);
    T longer = combine(total_before(get_sub_group_id(), scanned), scanned);
    return select(scanned, longer, get_sub_group_id() > 0);
}

T NAME(work_group_scan_exclusive)(T x) {
    T scanned = NAME(sub_group_scan_inclusive)(x);
    T previous = sub_group_shuffle_up(scanned, 1);
    T before = total_before(get_sub_group_id(), scanned);
    return select(before, combine(before, previous), LANE > 0);
}
