// The gamma function of a small x = n + r comes from Gamma(1 + r) by the recurrence Gamma(x + 1) = x Gamma(x).
// From STIRLING_START on, Gamma(a) = (a / e)^(a - 1/2) STIRLING(1 / a), and Gamma(-a) = -pi / (a sin(pi a) Gamma(a)).
#include "real.h"
#include "pi_constants.h"
#include "gamma_constants.h"

// Gamma(x) / Gamma(1 + r) where n > 0, and its reciprocal otherwise. Every factor is exact.
static real recurrence(real x, real n) {
    real product = n > 0 ? REAL(1.0) : x;
    real factor = n > 0 ? x - n : x;
    for (real left = n > 0 ? n - 1 : -n; left > 0; left -= 1) {
        factor += 1;
        product *= factor;
    }
    return product;
}

static bool is_pole(real x) {
    return (x <= 0) & (rint(x) == x);
}
