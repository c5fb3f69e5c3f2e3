// Geophysics: one step of the acoustic wave equation, eighth order in space, through a tile in local memory.
#define TILE 16
#define HALO 4

kernel void seismic_wave(global const float *now, global const float *speed, constant float *weights,
                         global float *field, int pitch) {
    local float tile[TILE + 2 * HALO][TILE + 2 * HALO];
    int x = get_local_id(0) + HALO, y = get_local_id(1) + HALO;
    int at = (get_global_id(1) + HALO) * pitch + get_global_id(0) + HALO;
    tile[y][x] = now[at];
    if (get_local_id(0) < HALO) {
        tile[y][x - HALO] = now[at - HALO];
        tile[y][x + TILE] = now[at + TILE];
    }
    if (get_local_id(1) < HALO) {
        tile[y - HALO][x] = now[at - HALO * pitch];
        tile[y + TILE][x] = now[at + TILE * pitch];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float curvature = 2.0f * weights[0] * tile[y][x];
    for (int k = 1; k <= HALO; k++)
        curvature += weights[k] * (tile[y][x - k] + tile[y][x + k] + tile[y - k][x] + tile[y + k][x]);
    field[at] = 2.0f * tile[y][x] - field[at] + speed[at] * curvature;
}
