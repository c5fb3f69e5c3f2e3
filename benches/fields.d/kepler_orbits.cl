// Astronomy: positions on elliptic orbits, by Newton's method on Kepler's equation, in double precision.
typedef struct {
    double axis, eccentricity, anomaly, motion;
} Orbit;

kernel void kepler_orbits(global const Orbit *orbits, global double2 *positions, int n, double time) {
    int id = get_global_id(0);
    if (id >= n) return;
    Orbit orbit = orbits[id];
    double mean = fmod(orbit.anomaly + orbit.motion * time, 2 * M_PI), e = orbit.eccentricity;
    double eccentric = e < 0.8 ? mean : M_PI, step;
    do {
        step = (eccentric - e * sin(eccentric) - mean) / (1 - e * cos(eccentric));
        eccentric -= step;
    } while (fabs(step) > 1e-12);
    positions[id] = orbit.axis * (double2)(cos(eccentric) - e, sqrt(1 - e * e) * sin(eccentric));
}
