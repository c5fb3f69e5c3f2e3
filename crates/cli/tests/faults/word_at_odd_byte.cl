// launch: --global 64 --local 16 --arg a=zeros:64 --arg b=zeros:64
kernel void word_at_odd_byte(global const int *a, global int *b) {
    int i = get_global_id(0);
    global const uchar *bytes = (global const uchar *)a;
    b[i] = *(global const int *)(bytes + i); // fault: misaligned access
}
