// launch: --global 16 --local 16 --arg a=zeros:62 --arg b=zeros:16
kernel void wide_tail(global const float *a, global float *b) {
    int i = get_global_id(0);
    float4 four = vload4(i, a); // fault: out-of-bounds access
    b[i] = four.x + four.y + four.z + four.w;
}
