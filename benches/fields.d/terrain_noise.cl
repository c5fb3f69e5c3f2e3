// Games: heights from octaves of value noise, whose lattice comes from an integer hash.
float lattice(int2 cell) {
    uint h = (uint)cell.x * 374761393u + (uint)cell.y * 668265263u;
    h = (h ^ h >> 13) * 1274126177u;
    return (h >> 8) * 0x1p-24f;
}

kernel void terrain_noise(global float *heights, int octaves) {
    float2 p = (float2)(get_global_id(0), get_global_id(1)) / 256.0f;
    float height = 0.0f, amplitude = 0.5f;
    for (int octave = 0; octave < octaves; octave++, p *= 2.0f, amplitude *= 0.5f) {
        float2 corner, within = fract(p, &corner), t = smoothstep(0.0f, 1.0f, within);
        int2 cell = convert_int2(corner);
        height += amplitude * mix(mix(lattice(cell), lattice(cell + (int2)(1, 0)), t.x),
                                  mix(lattice(cell + (int2)(0, 1)), lattice(cell + 1), t.x), t.y);
    }
    heights[get_global_id(1) * get_global_size(0) + get_global_id(0)] = height;
}
