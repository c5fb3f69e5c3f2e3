// A quiet NaN that carries as much of the code as fits.
float nan_f32(uint code) { return as_float(0x7fc00000u | (code & 0x003fffffu)); }
