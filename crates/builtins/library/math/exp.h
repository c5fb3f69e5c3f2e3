// Exponentials: b^x = 2^n b^r, where n is the whole number nearest x log2(b) and b^r is a polynomial.
#include "scale.h"
#include "ln2_constants.h"
#include "exp_constants.h"
#include "exp2_constants.h"

static real exp_real(real x) {
    real shifted = fma(x, LOG2_E, SHIFTER);
    real n = shifted - SHIFTER;
    real r = fma(n, -LN2_LOW, fma(n, -LN2_HIGH, x));
    return scale_by_shifted(EXP(r), shifted);
}

static real exp2_real(real x) {
    real shifted = x + SHIFTER;
    real r = x - (shifted - SHIFTER);
    return scale_by_shifted(EXP2(r), shifted);
}

static real exp10_real(real x) {
    real shifted = fma(x, LOG2_10, SHIFTER);
    real n = shifted - SHIFTER;
    real r = fma(n, -LOG10_2_LOW, fma(n, -LOG10_2_HIGH, x));
    return scale_by_shifted(EXP10(r), shifted);
}
