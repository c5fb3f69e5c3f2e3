// launch: --global 64 --local 16 --arg a=zeros:64
constant int DAYS[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

kernel void short_table(global int *a) {
    int i = get_global_id(0), month = i % 12 + 1;
    a[i] = DAYS[month]; // fault: out-of-bounds access
}
