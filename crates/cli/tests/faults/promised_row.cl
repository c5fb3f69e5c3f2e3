// launch: --global 64 --local 16 --arg a=zeros:64 --arg b=zeros:64 --arg width=12
kernel void promised_row(global const int *a, global int *b, int width) {
    int i = get_global_id(0);
    int row = assume_uniform(i / width); // fault: broken promise of uniformity
    b[i] = a[row];
}
