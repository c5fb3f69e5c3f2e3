// launch: --global 64 --local 16 --arg a=zeros:50
kernel void missing_guard(global float *a) {
    int i = get_global_id(0);
    a[i] = 2.0f * i; // fault: out-of-bounds access
}
