// The result of an inverse trigonometric function, before it is given a unit.
#include "real.h"
#include "pi_constants.h"

// The angle `half_turns` pi + `rest`, where the first part is exact.
typedef struct { real half_turns, rest; } arc;

static real in_radians(arc angle) {
    return fma(angle.half_turns, PI_HIGH, fma(angle.half_turns, PI_LOW, angle.rest));
}

static real in_half_turns(arc angle) {
    return fma(angle.rest, INVERSE_PI, angle.half_turns);
}

// `from` pi - angle where `condition` holds, otherwise the angle.
static arc reflect_if(bool condition, real from, arc angle) {
    arc result = {condition ? from - angle.half_turns : angle.half_turns, condition ? -angle.rest : angle.rest};
    return result;
}
