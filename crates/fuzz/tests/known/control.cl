// Statements, and operators that decide what is evaluated.
// global: 1
// local: 1
// offset: 0
// arguments: failures=256
#define CHECK(fact) if (!(fact)) failures[__LINE__] = 1

constant int fallback = 0 ?: 6;

int falls_through(long x) {
    int sum = 0;
    switch (x) {
    case -5: sum += 1;
    case 0: sum += 2; break;
    case 7: return 9;
    case 100: sum = 4; break;
    default: sum = 8;
    case 1L << 40: sum += 16;
    }
    return sum;
}

int band(int x) {
    switch (x) {
    case INT_MIN ... -10: return 1;
    case -2 ... 2: return 2;
    case 3: return 3;
    case 5: return 4;
    case 'a' ... 'z': return 5;
    case 1000 ... INT_MAX: return 6;
    }
    return 0;
}

kernel void control(global char *failures) {
    CHECK(falls_through(-5) == 3 && falls_through(0) == 2 && falls_through(7) == 9);
    CHECK(falls_through(100) == 4 && falls_through(3) == 24 && falls_through(1L << 40) == 16);
    CHECK(band(INT_MIN) == 1 && band(-10) == 1 && band(-9) == 0 && band(-2) == 2 && band(2) == 2 && band(3) == 3);
    CHECK(band(4) == 0 && band('a') == 5 && band('z') == 5 && band('z' + 1) == 0 && band(INT_MAX) == 6);

    int i = 0, j = i++ + 5;
    CHECK(i == 1 && j == 5 && --i == 0);
    CHECK((i && i++) == 0 && i == 0 && (0.5f || i++) && i == 0);
    CHECK((i++ ?: 8) == 8 && (i++ ?: j++) == 1 && i == 2 && j == 5 && (i ?: 0.5f) == 2.0f && fallback == 6);
    CHECK(({ int two = 2; two * 3; }) == 6);
    CHECK(sizeof __func__ == 8 && __func__[0] == 'c' && L'\x1234' == 0x1234);
    CHECK(get_local_size(j) == 1 && get_global_id(i) == 0 && get_work_dim() == 1);

    local int shared;
    shared = 5;
    CHECK(atomic_dec(&shared) == 5 && atomic_min(&shared, -1) == 4 && atomic_cmpxchg(&shared, -1, 3) == -1);
    CHECK(shared == 3);
}
