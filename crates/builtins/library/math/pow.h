// Powers with a real exponent.
#include "power_core.h"
#include "power_edges.h"

static real pow_real(real x, real y) {
    return finish_pow(x, y, power_from_log2(y, log2_pair(fabs(x))));
}

static real powr_real(real x, real y) {
    return finish_powr(x, y, power_from_log2(y, log2_pair(x)));
}
