// launch: --global 8 --local 8 --arg a=zeros:64
kernel void cast_to_vector(global float *a) {
    int i = get_global_id(0);
    *(global float4 *)(a + 5 * i) = (float4)(i); // fault: misaligned access
}
