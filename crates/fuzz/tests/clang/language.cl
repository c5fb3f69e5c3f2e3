// global: 8 2
// local: 4 2
// offset: 3 0
// arguments: bits=4096 bits=1024 small=1024 local=256 int=5
typedef struct { char tag; short pair[2]; long wide; int3 spot; } Record;
typedef struct __attribute__((packed)) { char first; int second; } Packed;
typedef union { uint word; uchar bytes[4]; float real; } Punned;

constant int PRIMES[] = {2, 3, 5, 7, 11, 13, 17, 19};
constant int *constant CHOICES[] = {PRIMES + 1, PRIMES + 4};
constant Record SEED = {'a', {-1, 2}, 1L << 40, (int3)(7, 8, 9)};

__attribute__((noinline)) Record changed(Record record, int by) {
    record.pair[by & 1] += by;
    record.wide -= by;
    record.spot.yz *= by & 15;
    return record;
}

// Clang sums these loops in closed form, with integers of 33 and 65 bits.
uint triangle(uint n) {
    uint sum = 0;
    for (uint i = 0; i < n; i++) sum += i;
    return sum;
}

ulong wide_triangle(ulong n) {
    ulong sum = 0;
    for (ulong i = 0; i < n; i++) sum += i;
    return sum;
}

uint tangled(uint v) {
    uint trips = 0;
    if (v & 1) goto middle;
    do {
        v = v * 3 + 1;
    middle:
        v ^= v >> 3;
    } while (++trips < 4 + (v & 3));
    return v;
}

kernel void language(global uint *out, global uint *bits, global const uint *small, local uint *shared, int count) {
    local uint total, tile[8];
    uint id = (get_global_id(0) - get_global_offset(0)) * 2 + get_global_id(1), own = get_local_id(0) * 2 + get_local_id(1);
    uint u = bits[id], n = small[id];
    out += 64 * id;

    Record before = SEED, after = changed(before, u >> 20);
    *out++ = before.pair[0] + after.pair[0] + after.pair[1] + after.spot.z + (after.wide >> 20);
    *out++ = ((global Packed *)bits)[id].second + *CHOICES[u & 1];
    Punned punned = {u};
    *out++ = punned.bytes[n & 3] + (punned.real < 0);
    int zeros[40] = {0}, table[] = {4, 1, 5, 9};
    zeros[n] = table[u & 3];
    *out++ = zeros[n] + zeros[(n + u) & 15];
    *out++ = triangle(n * 9) + wide_triangle(n * 11);
    *out++ = tangled(u);
    switch (n) {
    case 0: *out += 3;
    case 1: case 5: *out ^= n; break;
    case 4: *out = get_num_groups(n % 3) + get_work_dim();
    }
    out++;
    uint sum = 0;
    for (global uint *p = bits, *end = bits + count; p < end; p++) sum = sum * 31 + *p;
    *out++ = sum + (int)u / ((int)n - 16) + (char)u % 5 + (u << 5 | u >> 27) + (u > n && n > 3);
    uchar4 bytes = as_uchar4(u) * (uchar4)(3) + (uchar4)(n);
    *out++ = as_uint(bytes.wzyx >> (uchar)1);

    if (own == 0) total = 0;
    event_t copied = async_work_group_copy(tile, (global const uint *)bits + 32, 8, 0);
    wait_group_events(1, &copied);
    shared[own] = u;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&total, n);
    atomic_inc(&total);
    atomic_max((local int *)&tile[0], (int)u);
    barrier(CLK_LOCAL_MEM_FENCE);
    *out++ = total + shared[7 - own] + tile[own];
    *out = 5;
    out[1] = atomic_cmpxchg(out, 5, u) + atomic_xchg(out, n) + atomic_dec(out);
}
