// A small constant exponent is multiplied out. That must agree with the general function, special values included.
static bool agree(T a, T b) {
    bool is_near = a == b || fabs(a - b) <= 16 * EPSILON * fabs(b);
    return isnan(b) ? isnan(a) : is_near && signbit(a) == signbit(b);
}

#define POWER(n) CHECK(agree(pow(x, n), pow(x, (T)(n + zero))) && agree(pown(x, n), pown(x, n + zero)));

static void powers(CONTEXT, T x) {
    POWER(-4) POWER(-3) POWER(-2) POWER(-1) POWER(1) POWER(2) POWER(3) POWER(4) POWER(5) POWER(6) POWER(7) POWER(8)
}

constant T bases[] = {0, 1, 0.3f, 1.9f, 37.7f, 0x1p64f, INFINITY, NAN};

TEST(powers(PASS_ON, bases[get_global_id(0) % 8] * (get_global_id(0) < 8 ? 1 : -1)))
