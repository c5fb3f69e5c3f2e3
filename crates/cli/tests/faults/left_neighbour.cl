// launch: --global 64 --local 16 --arg a=zeros:64 --arg b=zeros:64
kernel void left_neighbour(global const float *a, global float *b) {
    int i = get_global_id(0);
    float here = a[i];
    float left = a[i - 1]; // fault: out-of-bounds access
    b[i] = here - left;
}
