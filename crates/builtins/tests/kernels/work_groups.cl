// What a whole group does together, on numbers of the type T, and generic pointers.

#define ID ((int)get_local_linear_id())
#define COUNT ((int)(get_local_size(0) * get_local_size(1) * get_local_size(2)))

static void collectives(CONTEXT) {
    T x = ID + 1;
    CHECK(work_group_reduce_add(x) == COUNT * (COUNT + 1) / 2);
    CHECK(work_group_scan_inclusive_add(x) == (ID + 1) * (ID + 2) / 2);
    CHECK(work_group_scan_exclusive_add(x) == ID * (ID + 1) / 2);
    CHECK(work_group_reduce_max(x) == COUNT);
    CHECK(work_group_scan_exclusive_min((short)-ID) == (ID ? 1 - ID : INT_MAX));
    CHECK(work_group_reduce_add((uchar)200) == 200 * COUNT);
    CHECK(work_group_scan_inclusive_mul(ID % 8 ? 1u : 3u) == (uint)pown(3.0, ID / 8 + 1));
    CHECK(work_group_reduce_logical_xor(4) == COUNT % 2);
    CHECK(work_group_all(x) & work_group_any(x == COUNT) & !work_group_all(x != COUNT) & !work_group_any(zero));
    CHECK(work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1, get_local_size(2) - 1) == COUNT);
    CHECK(work_group_broadcast(-0.5f * x, 0) == -0.5f);
}

static void copies(CONTEXT, local int3 *staged) {
    global int3 *own = (global int3 *)buffer + get_group_id(0) * 1000;
    for (int at = ID; at < 200; at += COUNT)
        own[at] = (int3)(at, -at, 7);
    barrier(CLK_GLOBAL_MEM_FENCE);
    event_t done = async_work_group_strided_copy(staged, own, 100, 2, 0);
    done = async_work_group_copy(staged + 100, own, 50, done);
    wait_group_events(1, &done);
    CHECK(staged[ID % 100].y == ID % 100 * -2 && staged[100 + ID % 50].x == ID % 50);
    done = async_work_group_strided_copy(own + 200, staged, 150, 3, (event_t)0);
    wait_group_events(1, &done);
    CHECK(own[200 + 3 * 149].x == 49 && own[201].z == 0);
}

global int in_program = 5;

static void spaces(CONTEXT, local int3 *staged) {
    int own = 6;
    int *pointers[] = {&in_program, (local int *)staged, &own};
    int which = (get_global_id(0) + zero) % 3, *chosen = pointers[which];
    CHECK((to_global(chosen) != NULL) == (which == 0) && (to_local(chosen) != NULL) == (which == 1));
    CHECK(which == 2 ? *to_private(chosen) == 6 : !to_private(chosen));
    CHECK(get_fence(chosen) == (which == 1 ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE));
    CHECK(*to_global(&in_program) == 5 && !to_local(&own));
}

TEST(local int3 staged[150]; collectives(PASS_ON); copies(PASS_ON, staged); spaces(PASS_ON, staged))
