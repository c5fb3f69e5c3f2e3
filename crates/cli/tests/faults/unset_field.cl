// launch: --global 64 --local 16 --arg a=zeros:64 --arg b=zeros:64
typedef struct { int first, count; } Run;

kernel void unset_field(global const int *a, global int *b) {
    int i = get_global_id(0);
    Run run;
    run.count = 4;
    b[i] = a[run.first & 63] + run.count; // fault: uninitialized read
}
