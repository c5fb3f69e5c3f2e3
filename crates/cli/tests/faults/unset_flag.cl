// launch: --global 64 --local 16 --arg a=zeros:64
kernel void unset_flag(global int *a) {
    int i = get_global_id(0), found;
    if (i % 3 == 0)
        found = 1;
    if (found) // fault: uninitialized read
        a[i] = i;
}
