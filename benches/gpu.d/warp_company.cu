// CUDA has the programmer find each mask.
extern "C" __global__ void warp_company(const unsigned *in, const unsigned *other, uint4 *out) {
    unsigned id = blockIdx.x * blockDim.x + threadIdx.x, x = in[id];
    uint4 seen = {};
    bool enters = x % 3 == 0 || other[id] % 2 == 0;
    unsigned mask = __ballot_sync(~0u, enters);
    if (enters) seen.x = __ballot_sync(mask, 1);
    mask = ~0u;
    for (unsigned trip = 0; mask = __ballot_sync(mask, trip < x % 4), trip < x % 4; trip++)
        seen.y += __ballot_sync(mask, x & 16);
    seen.z = __shfl_sync(~0u, x, threadIdx.x % 32 ^ 5);
    out[id] = seen;
    if (x & 32) return;
    out[id].w = __ballot_sync(~0u, 1);
}
