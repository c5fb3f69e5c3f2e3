// Whole powers and roots. Neither n nor 1 / n need fit a `real`, so the exponent comes with its relative error.
#include "power_core.h"
#include "power_edges.h"

// |x|^(y (1 + error)), with the sign of x where n is odd.
static real signed_power(real x, int n, real y, real error) {
    pair logarithm = log2_pair(fabs(x));
    logarithm.low = fma(logarithm.high + logarithm.low, error, logarithm.low);
    real magnitude = power_limit(x, y, power_from_log2(y, logarithm));
    return (n & 1) != 0 ? copysign(magnitude, x) : magnitude;
}

static real pown_real(real x, int n) {
    real y = (real)n;
    real lost = ((real)(n & ~255) - y) + (real)(n & 255);
    real result = signed_power(x, n, y, lost / y);
    return n == 0 ? REAL(1.0) : result;
}

static real rootn_real(real x, int n) {
    real y = 1 / (real)n;
    real result = signed_power(x, n, y, fma(-y, (real)n, REAL(1.0)));
    return (n == 0) | ((x < 0) & ((n & 1) == 0)) ? UNDEFINED : result;
}
