// Statistical physics: a Metropolis update of one colour of a checkerboard of spins, in place.
uint scramble(uint x) {
    x = (x ^ x >> 16) * 0x45d9f3bu;
    x = (x ^ x >> 16) * 0x45d9f3bu;
    return x ^ x >> 16;
}

kernel void ising(global char *spins, int size, int colour, float beta, uint seed) {
    int y = get_global_id(1), x = 2 * get_global_id(0) + ((y + colour) & 1);
    int left = x > 0 ? x - 1 : size - 1, right = x < size - 1 ? x + 1 : 0;
    int up = y > 0 ? y - 1 : size - 1, down = y < size - 1 ? y + 1 : 0;
    int field = spins[y * size + left] + spins[y * size + right] + spins[up * size + x] + spins[down * size + x];
    char spin = spins[y * size + x];
    float chance = (scramble(seed + y * size + x) >> 8) * 0x1p-24f;
    if (chance < exp(-2.0f * beta * spin * field)) spins[y * size + x] = -spin;
}
