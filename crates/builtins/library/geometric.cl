// Lengths and directions. This file is compiled once for each type: VECTOR has one to four components of REAL, and
// SUFFIX ends the names.
#include "template.h"

#define BY_TYPE(for_float, for_double) (REAL)(sizeof(REAL) == 4 ? for_float : for_double)

// In a sum of squares at least this large, whatever underflowed is too small to matter.
#define LEAST_SAFE_SUM BY_TYPE(0x1p-100, 0x1p-960)
// Factors that bring the squares of any finite vector with an unsafe sum into range. Powers of two round nothing.
#define SCALE_UP BY_TYPE(0x1p100, 0x1p600)
#define SCALE_DOWN BY_TYPE(0x1p-66, 0x1p-520)

static bool is_unsafe(REAL sum) {
    return (sum < LEAST_SAFE_SUM) | (sum == INFINITY);
}

static REAL scale_for(REAL unsafe_sum) {
    return select(SCALE_DOWN, SCALE_UP, unsafe_sum < 1);
}

REAL NAME(fast_length)(VECTOR p) {
    return sqrt(dot(p, p));
}

REAL NAME(fast_distance)(VECTOR p, VECTOR q) {
    return NAME(fast_length)(p - q);
}

VECTOR NAME(fast_normalize)(VECTOR p) {
    REAL sum = dot(p, p);
    return p * select(1 / sqrt(sum), (REAL)1, sum == 0);
}

REAL NAME(length)(VECTOR p) {
    if (vec_step(VECTOR) == 1)
        return dot(fabs(p), (VECTOR)1);
    REAL sum = dot(p, p);
    if (__builtin_expect(is_unsafe(sum), 0)) {
        REAL scale = scale_for(sum);
        return NAME(fast_length)(p * scale) / scale;
    }
    return sqrt(sum);
}

REAL NAME(distance)(VECTOR p, VECTOR q) {
    return NAME(length)(p - q);
}

static VECTOR divided_by_root(VECTOR p, REAL sum) {
    return vec_step(VECTOR) == 1 ? p / sqrt(sum) : p * (1 / sqrt(sum));
}

VECTOR NAME(normalize)(VECTOR p) {
    REAL sum = dot(p, p);
    if (__builtin_expect(is_unsafe(sum), 0)) {
        REAL scale = scale_for(sum);
        sum = dot(p * scale, p * scale);
        // Infinite components share the direction equally, and leave nothing to the finite ones.
        if (isinf(sum)) {
            p = copysign(select((VECTOR)0, (VECTOR)1, isinf(p)), p);
            sum = dot(p, p);
            scale = 1;
        }
        // Scaling down comes last, where it can only lose the bits that the result has no room for.
        return divided_by_root(p * fmax(scale, 1), select(sum, (REAL)1, sum == 0)) * fmin(scale, 1);
    }
    return divided_by_root(p, sum);
}
