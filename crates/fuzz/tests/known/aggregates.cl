// Structures, unions, arrays and their initializers.
// global: 1
// local: 1
// offset: 0
// arguments: failures=256
#define CHECK(fact) if (!(fact)) failures[__LINE__] = 1

typedef struct { int a; float3 v; char c[3]; } Mixed;
typedef union { uint word; uchar byte; struct { uchar low, high; } pair; } Word;
typedef struct { Word u; int after; } Holder;

constant Word switched = {.word = 0x11223344, .byte = 5};

Mixed make(int a) {
    Mixed made = {a, (float3)(1, 2, 3), "ab"};
    return made;
}

int bumped(Mixed copy) { return ++copy.a; }

kernel void aggregates(global char *failures) {
    Mixed s = make(4), t = s;
    CHECK(bumped(s) == 5 && s.a == 4 && t.v.z == 3 && t.c[1] == 'b' && make(7).c[2] == 0);
    s = (Mixed){s.c[0], s.v.zyx};
    CHECK(s.a == 'a' && s.v.x == 3 && s.c[0] == 0);

    int grid[3][2] = {1, 2, 3, 4};
    int (*row)[2] = grid + 2;
    Mixed three[3];
    CHECK(row - grid == 2 && row[-1][1] == 4 && 1[grid][0] == 3 && (*row)[1] == 0 && &three[0] - &three[2] == -2);
    for (int round = 0; round < 2; round++) {
        int fresh[4] = {1};
        CHECK(fresh[2] == 0);
        fresh[2] = 9;
    }

    Word last = {.word = ~0u, .byte = 5}, both = {.word = ~0u, .pair.low = 1, .pair.high = 2};
    Holder kept = {.u = {.pair.low = 1}, .after = 7, .u.pair.high = 2}, replaced = {last, 7, .u.pair = {0, 3}};
    CHECK(switched.word == 5 && last.word == 5 && both.word == 0x201);
    CHECK(kept.u.word == 0x201 && kept.after == 7 && replaced.u.word == 0x300 && replaced.after == 7);
}
