// Lanes that lie close together are read as two vectors. The steps go from none to too far, up and down, and the
// last lanes read the last bytes of each buffer.
// code has: vpermt2d
// global: 64 12
// local: 64 1
// offset: 0 0
// arguments: bits=704 bits=176 bits=352 bits=3072 int=175
kernel void resampling(global const uint *words, global const uchar *bytes, global const ushort *shorts,
                       global uint *out, int last) {
    int x = get_global_id(0), y = get_global_id(1);
    int up = (int)(x * (y * 0.25f)), down = last - up, clamped = min(x * y / 3 + 2 * y, last - 1);
    uint sum = words[up] + 3 * words[down] + 5 * bytes[up] + 7 * bytes[down] + 11 * shorts[up] + 13 * shorts[down];
    uchar3 colour = vload3(0, bytes + min(down, last - 2));
    ushort2 pair = ((global const ushort2 *)shorts)[down / 2];
    sum += colour.x + 17 * colour.y + 19 * colour.z + 23 * pair.x + 29 * pair.y;
    if (x != 20) sum += words[last - x / (y + 1)] ^ bytes[abs(x - 24) * y / 4];
    out[y * 64 + x] = sum ^ words[clamped + 1] * words[clamped];
}
