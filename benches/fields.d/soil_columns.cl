// Weather: an implicit step of heat flow down each column of soil, by the Thomas algorithm in double precision.
#define MOST_LEVELS 64

kernel void soil_columns(global const double *conduction, global const double *before, global double *after,
                         int columns, int levels) {
    int id = get_global_id(0);
    if (id >= columns) return;
    double upper[MOST_LEVELS], right[MOST_LEVELS], k = conduction[id];
    upper[0] = -k / (1 + 2 * k);
    right[0] = before[id] / (1 + 2 * k);
    for (int level = 1; level < levels; level++) {
        k = conduction[level * columns + id];
        double pivot = 1 + 2 * k + k * upper[level - 1];
        upper[level] = -k / pivot;
        right[level] = (before[level * columns + id] + k * right[level - 1]) / pivot;
    }
    double below = 0;
    for (int level = levels - 1; level >= 0; level--)
        after[level * columns + id] = below = right[level] - upper[level] * below;
}
