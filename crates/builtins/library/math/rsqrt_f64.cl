// Two correctly rounded steps stay within 1.5 ULP, and give the same bits on every machine.
double rsqrt_f64(double x) { return 1.0 / sqrt(x); }
