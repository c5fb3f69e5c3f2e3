// Logarithms: log((1 + f) 2^e) = e log(2) + log(1 + f).
#include "split.h"
#include "ln2_constants.h"
#include "log_constants.h"

// ln(1 + f) - f + addend, for the offset of a split.
static real log_tail(real f, real addend) {
#if WIDTH == 32
    return fma(f * f, LOG(f), addend);
#else
    // A division is cheaper than the 20 terms in f that a double needs: ln(1 + f) = 2 atanh(s), and 2 s = f - s f.
    real s = f / (f + 2);
    real z = s * s;
    return fma(s, fma(z, LOG(z), -f), addend);
#endif
}

static real log_real(real x) {
    split parts = split_exponent(x);
    return fma(parts.exponent, LN2_HIGH, log_tail(parts.offset, parts.offset));
}

static real log2_real(real x) {
    split parts = split_exponent(x);
    return fma(log_tail(parts.offset, parts.offset), LOG2_E, parts.exponent);
}

static real log10_real(real x) {
    split parts = split_exponent(x);
    real f = parts.offset;
    real fraction = fma(f, LOG10_E_HIGH, LOG10_E_HIGH * log_tail(f, f * (LOG10_E_LOW / LOG10_E_HIGH)));
    return fma(parts.exponent, LOG10_2, fraction);
}

static real log1p_real(real x) {
    real sum = 1 + x;
    split parts = split_exponent(sum);
    // What rounding the sum lost, times the logarithm's slope.
    real correction = fma(parts.exponent, LN2_LOW, (x - (sum - 1)) / sum);
    real result = fma(parts.exponent, LN2_HIGH, parts.offset) + log_tail(parts.offset, correction);
    result = fabs(parts.exponent) == INFINITE ? parts.exponent : result;
    return x == 0 ? x : result;
}
