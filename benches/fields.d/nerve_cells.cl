// Neuroscience: steps the Hodgkin-Huxley model of each cell. The state is the voltage and three gates.
float gate(float open, float opening, float closing, float dt) {
    return open + dt * (opening * (1.0f - open) - closing * open);
}

float rate(float x) {
    return fabs(x) < 1e-3f ? 1.0f - 0.5f * x : x / expm1(x);
}

kernel void nerve_cells(global const float4 *before, global const float *current, global float4 *after,
                        int steps, float dt) {
    size_t id = get_global_id(0);
    float4 state = before[id];
    float v = state.x, m = state.y, h = state.z, n = state.w;
    for (int step = 0; step < steps; step++) {
        float flow = 120.0f * pown(m, 3) * h * (v - 115.0f) + 36.0f * pown(n, 4) * (v + 12.0f) + 0.3f * (v - 10.6f);
        m = gate(m, rate(2.5f - 0.1f * v), 4.0f * exp(-v / 18.0f), dt);
        h = gate(h, 0.07f * exp(-v / 20.0f), 1.0f / (exp(3.0f - 0.1f * v) + 1.0f), dt);
        n = gate(n, 0.1f * rate(1.0f - 0.1f * v), 0.125f * exp(-v / 80.0f), dt);
        v += dt * (current[id] - flow);
    }
    after[id] = (float4)(v, m, h, n);
}
