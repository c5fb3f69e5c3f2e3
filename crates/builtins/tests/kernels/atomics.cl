// C11's atomics and the 64-bit ones. Each group has its own variables, in local and in global memory.

#define ID ((int)get_local_id(0))
#define COUNT ((int)get_local_size(0))

typedef struct {
    atomic_long sum;
    atomic_ulong greatest;
    atomic_double total;
    atomic_int least;
    atomic_flag flag;
    atomic_uint winners;
} Shared;

static void contend(CONTEXT, Shared *shared, memory_order order) {
    if (ID == 0) {
        atomic_init(&shared->sum, 1);
        atomic_store(&shared->greatest, 0);
        atomic_store_explicit(&shared->total, 0.5, memory_order_release);
        atomic_store_explicit(&shared->least, 0, order, memory_scope_work_group);
        atomic_flag_clear(&shared->flag);
        atomic_init(&shared->winners, 0);
    }
    work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device);
    atomic_fetch_add(&shared->sum, 1L << 40);
    atomic_fetch_max_explicit(&shared->greatest, ID == 3 ? ULONG_MAX : ID, memory_order_relaxed);
    atomic_fetch_min_explicit(&shared->least, -ID, order, memory_scope_all_devices);
    double seen = 0;
    while (!atomic_compare_exchange_weak_explicit(&shared->total, &seen, seen + 1, order, memory_order_relaxed)) {}
    if (!atomic_flag_test_and_set(&shared->flag))
        atomic_fetch_sub(&shared->winners, 1);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
    work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    CHECK(atomic_load(&shared->sum) == 1 + ((long)COUNT << 40) && atomic_load(&shared->greatest) == ULONG_MAX);
    CHECK(atomic_load_explicit(&shared->total, memory_order_acquire) == COUNT + 0.5);
    CHECK(atomic_load(&shared->least) == 1 - COUNT && atomic_load(&shared->winners) == UINT_MAX);
}

static void alone(CONTEXT) {
    global long *own = buffer + 100 + get_global_id(0);
    CHECK(atom_dec(own) == 0 && atom_xor(own, 1L << 50) == -1 && atom_min(own, 0) == ~(1L << 50));
    CHECK(atom_cmpxchg(own, ~(1L << 50), LONG_MAX) < 0 && atom_xchg(own, 0) == LONG_MAX);

    global atomic_float *real = (global atomic_float *)own;
    float expected = -0.0f;
    CHECK(!atomic_compare_exchange_strong(real, &expected, 1) && !signbit(expected));
    CHECK(atomic_compare_exchange_strong(real, &expected, 2.5f) && atomic_exchange(real, 1) == 2.5f);
}

global atomic_int initialized = ATOMIC_VAR_INIT(42);

TEST(local Shared shared;
     contend(PASS_ON, &shared, memory_order_relaxed);
     contend(PASS_ON, (global Shared *)buffer + get_group_id(0), memory_order_seq_cst);
     alone(PASS_ON);
     CHECK(atomic_load(&initialized) == 42))
