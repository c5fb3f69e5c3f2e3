kernel void count_matches(global const int *values, global int *counts, int n, int wanted) {
    int i = get_global_id(0), own = 0;
    for (int k = 0; k < 64; k++) {
        int matches = values[k * n + i] == wanted;
#ifdef ADVISED
        own += matches;
#else
        atomic_add(&counts[i % 16], matches); // advice: one lane at a time
#endif
    }
#ifdef ADVISED
    atomic_add(&counts[i % 16], own);
#endif
}
