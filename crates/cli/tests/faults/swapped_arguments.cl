// launch: --global 64 --local 16 --arg a=zeros:64 --arg b=zeros:64
void copy(global int *to, global int *from, int i) {
    to[i] = from[i] + 1; // fault: write to read-only memory
}

kernel void swapped_arguments(global const int *a, global int *b) {
    copy((global int *)a, b, get_global_id(0));
}
