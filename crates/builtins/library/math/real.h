// The number format that WIDTH selects. Each algorithm is written once, over `real` and `word`.
#ifndef REAL_H
#define REAL_H

#if WIDTH == 32
typedef float real;
typedef uint word;
#define REAL(literal) literal##f
#define bits_of as_uint
#define from_bits as_float
#define FRACTION_BITS 23
#define BIAS 127
#define SMALLEST_NORMAL 0x1p-126f
#define EPSILON 0x1p-23f
#else
typedef double real;
typedef ulong word;
#define REAL(literal) literal
#define bits_of as_ulong
#define from_bits as_double
#define FRACTION_BITS 52
#define BIAS 1023
#define SMALLEST_NORMAL 0x1p-1022
#define EPSILON 0x1p-52
#endif

#define INFINITE ((real)INFINITY)
#define UNDEFINED ((real)NAN)
#define SIGN_BIT ((word)1 << (WIDTH - 1))
#define FRACTION_MASK (((word)1 << FRACTION_BITS) - 1)

// Adding this rounds a small number to a whole one, and leaves that in the sum's low bits.
#define SHIFTER (REAL(1.5) / EPSILON)

// One instruction each. A NaN in `x` stays.
#define AT_MOST(x, limit) ((limit) < (x) ? (limit) : (x))
#define AT_LEAST(x, limit) ((limit) > (x) ? (limit) : (x))

#define RARELY(condition) __builtin_expect(condition, 0)

// The unevaluated sum `high + low`.
typedef struct { real high, low; } pair;

#endif
