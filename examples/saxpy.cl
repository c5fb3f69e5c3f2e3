// y = a * x + y, for the first n elements.
//
//   python -c 'import numpy as np; np.save("x.npy", np.arange(1000, dtype=np.float32))'
//   lanewright run examples/saxpy.cl --global 1024 --arg a=2 --arg x=x.npy --arg y=zeros:1000 --arg n=1000 --save y=y.npy
kernel void saxpy(float a, global const float *x, global float *y, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] = a * x[i] + y[i];
}
