// A quiet NaN that carries as much of the code as fits.
double nan_f64(ulong code) { return as_double(0x7ff8000000000000ul | (code & 0x0007fffffffffffful)); }
