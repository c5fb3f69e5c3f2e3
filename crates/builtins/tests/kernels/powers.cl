// A whole power that the type T can hold comes out exact, as programs that truncate or compare it expect. LIMIT is the
// end of T's run of whole numbers.
static void powers(CONTEXT, T base) {
    int n = 1;
    for (T power = base; power < LIMIT; power *= base, n++) {
        CHECK(pow(base, (T)n) == power && powr(base, (T)n) == power);
        CHECK(pown(-base, n) == (n % 2 ? -power : power));
    }
    CHECK(pow(base * base, (T)0.5f) == base);
}

static void tens(CONTEXT) {
    int n = zero;
    for (T power = 1; power < LIMIT; power *= 10, n++) CHECK(exp10((T)n) == power);
}

TEST(powers(PASS_ON, 2 + get_global_id(0)); tens(PASS_ON))
