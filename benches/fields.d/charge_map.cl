// Chemistry: the screened potential of some atoms on a grid, within a cutoff.
typedef struct {
    float x, y, z, charge, radius;
} Atom;

kernel void charge_map(global const Atom *atoms, global float *potential, int count, float spacing, float cutoff) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2), size = get_global_size(0);
    float3 here = spacing * (float3)(x, y, z);
    float sum = 0.0f;
    for (int i = 0; i < count; i++) {
        Atom atom = atoms[i];
        float r = fmax(length(here - (float3)(atom.x, atom.y, atom.z)), atom.radius);
        if (r < cutoff) sum += atom.charge * erfc(3.0f * r / cutoff) / r;
    }
    potential[(z * size + y) * size + x] = sum;
}
