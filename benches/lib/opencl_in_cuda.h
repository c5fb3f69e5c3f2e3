// Enough of OpenCL C for NVRTC to compile the workloads, each built-in as a CUDA programmer would write it.
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

#define kernel extern "C" __global__
#define restrict __restrict__
#define barrier(flags) __syncthreads()

#define INFINITY __int_as_float(0x7f800000)
#define FLT_MAX 0x1.fffffep127f
#define INT_MIN (-2147483647 - 1)
#define M_PI_F 3.14159274f

#define ALONG(vector, axis) (axis == 0 ? vector.x : axis == 1 ? vector.y : vector.z)
#define get_local_id(axis) size_t(ALONG(threadIdx, axis))
#define get_local_size(axis) size_t(ALONG(blockDim, axis))
#define get_group_id(axis) size_t(ALONG(blockIdx, axis))
#define get_global_offset(axis) size_t(OFFSET_##axis)
#define get_global_size(axis) size_t(ALONG(gridDim, axis) * ALONG(blockDim, axis))
#define get_global_id(axis) size_t(ALONG(blockIdx, axis) * ALONG(blockDim, axis) + ALONG(threadIdx, axis) + OFFSET_##axis)

#define atomic_add atomicAdd
#define atomic_min atomicMin
#define atomic_inc(pointer) atomicAdd(pointer, 1)
#define atomic_cmpxchg(pointer, seen, next) atomicCAS((uint *)(pointer), seen, next)
#define as_uint __float_as_uint
#define as_float __uint_as_float
#define rotate(x, count) __funnelshift_l(x, x, count)
#define bitselect(a, b, mask) ((a) & ~(mask) | (b) & (mask))
#define clamp(x, low, high) min(max(x, low), high)

template <class T, int N> struct Vector;
template <class T, int N> struct alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) Fields { T at[N]; };
template <class T> struct alignas(2 * sizeof(T)) Fields<T, 2> { union { T at[2]; struct { T x, y; }; }; };
template <class T> struct Fields<T, 3> { union { T at[3]; struct { T x, y, z; }; }; };
template <class T> struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) Fields<T, 4> {
    union { T at[4]; struct { T x, y, z, w; }; Vector<T, 3> xyz; };
};

#define EACH(N) _Pragma("unroll") for (int i = 0; i < N; i++)
#define OPERATOR(sign) \
    friend Vector operator sign(Vector a, Vector b) { EACH(N) a.at[i] = a.at[i] sign b.at[i]; return a; } \
    Vector &operator sign##=(Vector b) { return *this = *this sign b; }

template <class T, int N> struct Vector : Fields<T, N> {
    Vector() = default;
    Vector(T all) { EACH(N) this->at[i] = all; }
    Vector(Vector<T, 3> first, T last) { this->xyz = first, this->w = last; }
    template <class... U> Vector(T a, T b, U... rest) { T all[] = {a, b, T(rest)...}; EACH(N) this->at[i] = all[i]; }
    OPERATOR(+) OPERATOR(-) OPERATOR(*) OPERATOR(/) OPERATOR(|) OPERATOR(<<) OPERATOR(>>)
};

#define uchar4 Vector<uchar, 4>
#define int2 Vector<int, 2>
#define uint4 Vector<uint, 4>
#define uint8 Vector<uint, 8>
#define uint16 Vector<uint, 16>
#define float2 Vector<float, 2>
#define float3 Vector<float, 3>
#define float4 Vector<float, 4>
#define double4 Vector<double, 4>

template <int N, class T> Vector<T, N> vload(size_t index, const T *p) {
    Vector<T, N> v;
    EACH(N) v.at[i] = p[index * N + i];
    return v;
}
template <int N, class T> void vstore(Vector<T, N> v, size_t index, T *p) { EACH(N) p[index * N + i] = v.at[i]; }
#define vload4 vload<4>
#define vload8 vload<8>
#define vstore2 vstore
#define vstore8 vstore

inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline float3 normalize(float3 v) { return v * rsqrtf(dot(v, v)); }
inline float3 mix(float3 a, float3 b, float t) { return a + (b - a) * t; }
inline float3 pow(float3 a, float3 b) { EACH(3) a.at[i] = powf(a.at[i], b.at[i]); return a; }
inline float sincos(float x, float *cosine) { float sine; sincosf(x, &sine, cosine); return sine; }
inline float4 convert_float4(uchar4 v) { return float4(v.x, v.y, v.z, v.w); }
inline uchar4 convert_uchar4_sat_rte(float4 v) {
    uchar4 bytes;
    EACH(4) bytes.at[i] = min(__float2uint_rn(v.at[i]), 255u);
    return bytes;
}

// For the swizzles of sixteen elements.
inline uint16 reversed(uint16 v) { uint16 r; EACH(16) r.at[i] = v.at[15 - i]; return r; }
inline uint16 with_even_selected(uint16 v) {
    uint16 r = v;
    EACH(8) r.at[2 * i] = v.at[i] > v.at[8 + i] ? v.at[8 + i] : v.at[2 * i + 1];
    return r;
}
