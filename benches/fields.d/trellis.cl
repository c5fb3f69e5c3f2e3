// Telecoms: the cost of the best path through a convolutional code's trellis, for each block of soft bits.
#define STATES 16

kernel void trellis(global const char2 *soft, global int *best, int n, int steps) {
    int id = get_global_id(0);
    if (id >= n) return;
    int cost[STATES], next[STATES];
    for (int s = 0; s < STATES; s++) cost[s] = s == 0 ? 0 : 10000;
    for (int step = 0; step < steps; step++) {
        char2 heard = soft[id * steps + step];
        for (int s = 0; s < STATES; s++) {
            next[s] = INT_MAX;
            for (int oldest = 0; oldest < 2; oldest++) {
                int bits = oldest * STATES + s;
                int first = popcount(bits & 023) & 1 ? -heard.x : heard.x;
                int second = popcount(bits & 035) & 1 ? -heard.y : heard.y;
                next[s] = min(next[s], cost[bits >> 1] + first + second);
            }
        }
        for (int s = 0; s < STATES; s++) cost[s] = next[s];
    }
    best[id] = cost[0];
}
