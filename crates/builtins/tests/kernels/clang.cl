// What programs use because Clang accepts it.

typedef float Triple __attribute__((ext_vector_type(3)));
typedef __attribute__((vector_size(16))) short Shorts;
enum Small : uchar { FIRST __attribute__((unused)), LAST = 255 };

typedef enum Late Late;
enum Late { EARLY, LATE };
struct Checked {
    __UINT16_TYPE__ member;
    _Static_assert(__INT_MAX__ == INT_MAX && __FLT_MANT_DIG__ == 24, "");
};

int printf(constant char *format, ...);

constant int folded[__builtin_ctz(8)] = {__builtin_bswap32(0x01020304), __builtin_ffsl(1L << 40), as_int((short2)(1, 2))};

// No other compiler takes this name from a program.
static int bit_reverse(short x) {
    return x + 1;
}

#define FIRST_BELOW(limit, x) ({ __label__ again; __auto_type it = (x); again: if (it >= (limit)) { it /= 2; goto again; } it; })
#define KIND(x) _Generic((x), int: 1, float4: 2, global int *: 3, default: 0)

static void syntax(CONTEXT) {
    _Alignas(64) char aligned[3];
    CHECK(sizeof(Triple) == 16 && vec_step(Shorts) == 8 && sizeof(enum Small) == 1 && (size_t)aligned % 64 == 0);
    CHECK(folded[zero] == 0x04030201 && folded[1] == 41 && folded[2] == 0x20001);
    CHECK(bit_reverse(zero) == 1);
    CHECK(FIRST_BELOW(10, 100 + zero) + FIRST_BELOW(1, 3.0f) == 6.75f);
    CHECK(KIND(zero) == 1 && KIND((float4)0) == 2 && KIND(outcome) == 3 && KIND(1u) == 0);
    CHECK(__builtin_types_compatible_p(Triple, float3) && sizeof(__builtin_choose_expr(0, 1, 1.0)) == 8);
    CHECK(__builtin_constant_p(LAST) && !__builtin_constant_p(zero) && all((uchar2)true == (uchar2)255));
    bool holds = !zero;
    int2 assigned = holds;
    CHECK(assigned.y == -1 && ((int2)holds).y == -1 && (int2)(holds).y == 1 && (int2)(0, holds).y == 1);
    CHECK((Late)LATE == 1 && sizeof(struct Checked) == 2 && "\%"[zero] == '%' && ({ zero + 1;; }) == 1);
    int count = 0;
    __builtin_assume(++count);
    int4 v = (int4)(1, 2, 3, 4);
    CHECK(all(__builtin_shufflevector(v + count++, -v, 7, 0, 1) == (int3)(-4, 1, 2)) && count == 1);
    CHECK(__builtin_convertvector(v, float4).w == 4 && __builtin_bit_cast(uint, 1.0f) == 0x3f800000);
}

static void numbers(CONTEXT) {
    CHECK(__builtin_clz(1 + zero) == 31 && __builtin_clzl(1 + zero) == 63 && __builtin_popcountll(zero - 1) == 64);
    CHECK(__builtin_ffs(zero) == 0 && __builtin_parity(7 + zero) == 1 && __builtin_bswap16(0x1234 + zero) == 0x3412);
    CHECK(__builtin_bswap64(0x0102030405060708 + zero) == 0x0807060504030201);
    CHECK(__builtin_rotateright8(3, 1 + zero) == 0x81 && __builtin_rotateleft64(1L << 63, 65 + zero) == 1);
    CHECK(__builtin_abs(zero - 3) - 4 < 0 && sizeof(__builtin_sqrtf(4.0)) == 4 && __builtin_fabs(zero - 2) == 2);
    CHECK(__builtin_isinf(__builtin_inff()) && __builtin_isnan(__builtin_nan("")));
}

static void overflows(CONTEXT) {
    int narrow;
    long wide;
    ulong natural;
    uchar byte;
    CHECK(__builtin_add_overflow(INT_MAX, 1 + zero, &narrow) && narrow == INT_MIN);
    CHECK(!__builtin_add_overflow(ULONG_MAX, LONG_MIN + zero, &wide) && wide == LONG_MAX);
    CHECK(__builtin_uaddl_overflow(ULONG_MAX, 1UL + zero, &natural) && natural == 0);
    CHECK(__builtin_sub_overflow(0u, 1 + zero, &byte) && byte == 255 && !__builtin_sub_overflow(0u, 1 + zero, &narrow));
    CHECK(!__builtin_mul_overflow(LONG_MIN, zero - 1, &natural) && __builtin_mul_overflow(LONG_MIN, zero - 1, &wide));
    CHECK(__builtin_mul_overflow(ULONG_MAX, ULONG_MAX + zero, &wide) && wide == 1);
    CHECK(!__builtin_mul_overflow(1UL << 63, zero - 1, &wide) && wide == LONG_MIN);
}

static void memory(CONTEXT) {
    char text[8];
    int length = get_global_id(0) % 4;
    __builtin_memset(text, 0, sizeof text);
    __builtin_memset(text, '-', length + 4);
    CHECK(__builtin_memcpy(text, "abcd", length) == text && text[length] == '-' && text[length + 4] == 0);
    __builtin_memcpy(text, "abcdef", 6);
    __builtin_memmove(text + 1, text, 4);
    CHECK(text[1] == 'a' && text[4] == 'd' && text[5] == 'f');
    __builtin_memmove(text, text + 2, 3);
    CHECK(text[0] == 'b' && text[2] == 'd');
    if (zero)
        __builtin_trap();
}

TEST(syntax(PASS_ON); numbers(PASS_ON); overflows(PASS_ON); memory(PASS_ON))
