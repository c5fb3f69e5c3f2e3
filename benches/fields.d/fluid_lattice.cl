// Fluid dynamics: one streaming and collision step of a D2Q9 lattice Boltzmann model on a torus, with obstacles.
constant int DX[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
constant int DY[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
constant int OPPOSITE[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
constant float WEIGHT[9] = {4.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};

kernel void fluid_lattice(global const float *now, global const uchar *solid, global float *next,
                          int width, int height, float omega) {
    int x = get_global_id(0), y = get_global_id(1), cells = width * height, cell = y * width + x;
    float f[9], density = 0.0f, ux = 0.0f, uy = 0.0f;
    for (int q = 0; q < 9; q++) {
        int from_x = (x - DX[q] + width) % width, from_y = (y - DY[q] + height) % height;
        f[q] = now[q * cells + from_y * width + from_x];
        density += f[q];
        ux += DX[q] * f[q];
        uy += DY[q] * f[q];
    }
    if (solid[cell]) {
        for (int q = 0; q < 9; q++) next[q * cells + cell] = f[OPPOSITE[q]];
        return;
    }
    ux /= density;
    uy /= density;
    for (int q = 0; q < 9; q++) {
        float along = 3.0f * (DX[q] * ux + DY[q] * uy);
        float balanced = WEIGHT[q] * density * (1.0f + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        next[q * cells + cell] = f[q] + omega * (balanced - f[q]);
    }
}
