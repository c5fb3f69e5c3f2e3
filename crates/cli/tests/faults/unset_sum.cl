// launch: --global 64 --local 16 --arg a=zeros:64 --arg b=zeros:64
kernel void unset_sum(global const float *a, global float *b) {
    int i = get_global_id(0);
    float sum;
    for (int k = 0; k < 4; k++)
        sum += a[(i + k) % 64]; // fault: uninitialized read
    b[i] = sum; // and here
}
