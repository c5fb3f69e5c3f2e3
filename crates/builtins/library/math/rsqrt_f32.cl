// Two correctly rounded steps stay within 1.5 ULP, and give the same bits on every machine.
float rsqrt_f32(float x) { return 1.0f / sqrt(x); }
