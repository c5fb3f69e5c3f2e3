// launch: --global 64 --local 16 --arg a=zeros:64
kernel void promised_id(global int *a) {
    int i = get_global_id(0);
    a[i] = assume_uniform(i / 4); // fault: broken promise of uniformity
}
