// A wish to unroll fully a loop of 2,048 trips, which clamp-unroll turns into a count.
kernel void unrolled_rows(global const float *weights, global const float *in, global float *out) {
    size_t id = get_global_id(0), width = get_global_size(0);
    float sum = 0.0f;
#pragma unroll
    for (int row = 0; row < 2048; row++) sum = fma(weights[row], in[row * width + id], sum);
    out[id] = sum;
}
