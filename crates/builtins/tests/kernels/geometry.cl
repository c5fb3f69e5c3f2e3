// Lengths and directions at both ends of the range of the type T. HUGE is a power of two whose square overflows,
// and LEAST is the least positive number.
#define JOINED(a, b) a##b
#define VECTOR(element, width) JOINED(element, width)
#define T2 VECTOR(T, 2)
#define T3 VECTOR(T, 3)

static void lengths(CONTEXT, T unit) {
    CHECK(length((T2)(3, -4) * unit) == 5 * unit && length(-unit) == unit);
    CHECK(distance((T3)(1, 2, 3) * unit, (T3)(3, 5, 9) * unit) == 7 * unit);
    CHECK(all(normalize((T3)(0, -unit, 0)) == (T3)(0, -1, 0)) && normalize(3 * unit) == 1);
}

static void edges(CONTEXT, T one) {
    // The small component would vanish if it were scaled down with the large one first.
    CHECK(all(normalize((T2)(HUGE, 3 * (HUGE * LEAST)) * one) == (T2)(1, 3 * LEAST)));
    CHECK(all(normalize((T2)(-INFINITY, HUGE) * one) == (T2)(-1, 0)) && isinf(length((T2)(INFINITY, one))));
    CHECK(signbit(normalize((T2)(0, -0.0f) * one).y) && all(isnan(normalize((T2)(NAN, one)))));
    CHECK(all(cross((T3)(one, 0, 0), (T3)(0, 2, 0)) == (T3)(0, 0, 2)));
}

constant T units[] = {1, HUGE, 1 / HUGE, LEAST};

TEST(lengths(PASS_ON, units[get_global_id(0) % 4]); edges(PASS_ON, 1 + zero))
