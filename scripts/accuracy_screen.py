"""The kernel with which accuracy.py goes through every float.

A reference in NumPy would take hours for each function. So the device compares each float function with its double
form, and gives back the worst argument in each block of neighbouring floats. The references then judge those.
"""

import numpy as np
from accuracy_inputs import Array

BLOCK = 1 << 16

SCREEN = """
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define CALL(real, second) real call_##real(real x, second y) {{ real other; int whole; return {expression}; }}
CALL(float, {second})
CALL(double, {wide_second})

// In units of the exact value's binade, which rank errors as ULP do.
double error_of(float result, double exact) {{
    if (isnan(result) | isnan(exact)) return isnan(result) & isnan(exact) ? 0 : INFINITY;
    if ((signbit(result) != signbit(exact)) | (exact == 0 & result != 0) | (fabs(result) > {ceiling})) return INFINITY;
    double binade = as_double(as_long(clamp(fabs(exact), (double)FLT_MIN, (double)FLT_MAX)) >> 52 << 52);
    return fabs(fmin(fabs((double)result), 0x1p128) - fmin(fabs(exact), 0x1p128)) / binade;
}}

kernel void screen(global const float *xs, global const {second} *ys, global float *results) {{
    size_t i = get_global_id(0);
    float worst = xs[i];
    double greatest = 0;
    for (uint step = 0; step < {block}; step++) {{
        float x = as_float(as_uint(xs[i]) + step);
        double error = error_of(call_float(x, ys[i]), call_double(x, ys[i]));
        worst = error > greatest ? x : worst;
        greatest = fmax(greatest, error);
    }}
    results[i] = worst;
}}
"""


def screen_source(expression: str, second: str, ceiling: float) -> str:
    """`second` is the C type of `y`."""
    return SCREEN.format(
        expression=expression,
        second=second,
        wide_second="double" if second == "float" else second,
        ceiling="INFINITY" if np.isinf(ceiling) else ceiling,
        block=BLOCK,
    )


def block_starts() -> Array:
    return np.arange(0, 1 << 32, BLOCK).astype(np.uint32).view(np.float32)
