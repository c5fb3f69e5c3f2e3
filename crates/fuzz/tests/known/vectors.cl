// Components, vector operators, shuffles and geometry.
// global: 1
// local: 1
// offset: 0
// arguments: failures=256
#define CHECK(fact) if (!(fact)) failures[__LINE__] = 1

kernel void vectors(global char *failures) {
    int4 v = (int4)(1, 2, 3, 4);
    v.xy = v.yx;
    v.odd += 10;
    CHECK(all(v == (int4)(2, 11, 3, 14)));
    v[2]++;
    CHECK(v.z == 4 && v.hi[1] == 14 && all((v > 3 ? v : -v) == (int4)(-2, 11, 4, 14)));
    CHECK(all((v && 0) == 0) && all(!v == 0) && all((v || 0) == -1) && all(~v == -v - 1));
    CHECK(as_uchar4(0x04030201).z == 3 && as_long((short4)(1, -1, 0, 2)) == 0x00020000ffff0001);
    CHECK(as_float4((float3)(1, 2, 3)).z == 3 && signbit((double2)(-0.0)).x == -1);
    CHECK(all(shuffle2(v, v * 2, (uint4)(7, 0, 13, 2)) == (int4)(28, 2, 22, 4)));
    CHECK(all(select(v, v * 0, (int4)(1, -1, 0, 0)) == (int4)(2, 0, 4, 14)) && select(1, 2, 4) == 2);

    float row[7] = {0, 1, 2, 3, 4, 5, 6};
    vstore3(vload3(1, row), 0, row);
    CHECK(row[2] == 5 && row[3] == 3);
    int2 exponents;
    float2 fractions = frexp((float2)(8, 3), &exponents);
    CHECK(exponents.x == 4 && exponents.y == 2 && fractions.y == 0.75f);

    CHECK(fabs(length((float2)(3e30f, 4e30f)) / 5e30f - 1) < 1e-6 && isfinite(length((float4)(1e38f))));
    CHECK(fabs(length((float2)(3e-40f, 4e-40f)) / 5e-40f - 1) < 1e-4 && length((float3)0) == 0 && length(-2.f) == 2);
    CHECK(fabs(length((double2)(3e300, 4e300)) / 5e300 - 1) < 1e-15 && length((double2)(0x1p-1074, 0)) == 0x1p-1074);
    CHECK(length((float2)(0x1p-149f, 0)) == 0x1p-149f && length((float2)(0x1p-51f, 0)) == 0x1p-51f);
    CHECK(all(normalize((float2)0) == 0) && all(normalize((float2)(-INFINITY, 5)) == (float2)(-1, 0)));
    CHECK(isnan(normalize((float2)(NAN, 1)).y) && normalize(-3.f) == -1);
    CHECK(fabs(normalize((float4)FLT_MAX).x - 0.5f) < 1e-6);
    CHECK(all(cross((float3)(1, 0, 0), (float3)(0, 1, 0)) == (float3)(0, 0, 1)));
    CHECK(smoothstep(0.f, 2.f, 1.f) == 0.5f && mix(1.f, 3.f, 0.5f) == 2 && step(1.f, 1.f) == 1);
    CHECK(sign(-3.f) == -1 && sign(NAN) == 0 && copysign(2.0, -0.0) == -2 && !isnormal(1e-40f));
}
