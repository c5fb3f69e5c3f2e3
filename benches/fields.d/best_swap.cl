// Logistics: for each leg of a tour, the most that exchanging it with a later leg would save.
kernel void best_swap(global const float2 *cities, global const int *tour, global float *savings, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float2 a = cities[tour[i]], b = cities[tour[(i + 1) % n]];
    float best = 0.0f;
    for (int j = i + 2; j < n; j++) {
        float2 c = cities[tour[j]], d = cities[tour[(j + 1) % n]];
        best = fmax(best, distance(a, b) + distance(c, d) - distance(a, c) - distance(b, d));
    }
    savings[i] = best;
}
