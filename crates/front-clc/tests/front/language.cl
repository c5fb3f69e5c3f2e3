// A little of everything that the front end accepts.
#define SWAP(a, b) ({ typeof(a) kept = a; a = b; b = kept; })
#if defined(SWAP) && 2 > 1
typedef struct { float3 at; int tags[2]; union { int i; float f; }; } Point;
#endif
enum Mode { FIRST, SECOND = 4 };
constant char *constant names[] = { "one", "two" };

static Point moved(Point p, float3 by) { p.at += by; return p; }
__attribute__((overloadable)) int twice(int x) { return x << 1; }
__attribute__((overloadable)) float twice(float x) { return x * 2; }
kernel void fill(global int *out, int2 value) { *out = value.y; }

kernel void all_of_it(global Point *points, global int *out, local float4 *shared, Point origin, int n) {
    local int counter;
    const short weights[3] = { 1, [2] = 3 };
    size_t id = get_global_id(n);
    Point p = n ? moved(points[id], (float3)(1, origin.at.xy)) : (Point){ .tags = { n }, .f = 1.5f };
    bool found = n > 1 && (out || !shared);
    float4 v = shared[0].wzyx;
    v.lo = v.x > 0 ? v.hi : -v.odd;
    v = v > 1.0f ? v : (float4)(twice(p.f));
    v[n] = dot(p.at, normalize(p.at)) + sincos(v.x, &p.f);
    SWAP(p.tags[0], p.tags[1]);
#pragma unroll 2
    for (int i = 0; i < n; i++) {
        switch (i) {
        case FIRST: continue;
        case SECOND: found++;
        default: if (found) goto done; else break;
        }
        do out += weights[i] - names[i][0]; while (--n % 2);
    }
done:
    barrier(CLK_LOCAL_MEM_FENCE);
    fill(out, (int2)(atomic_inc(&counter), &points[1] - points));
    vstore4(convert_uchar4_sat_rte(v), 1, (global uchar *)out);
    int *tags = (n, points[id]).tags;
    points[id] = p, (void)as_long2(v), *out ^= sizeof p + twice(n);
}
