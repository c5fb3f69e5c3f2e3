// Adds up some picked columns of each row. `rows` and `columns` hold the same matrix, laid out in the two ways.
kernel void row_sums(global const float *rows, global const float *columns, global const int *picks,
                     global float *sums, int n, int m) {
    int i = get_global_id(0);
    float sum = 0.0f;
    for (int pick = 0; pick < m; pick++) {
        int k = picks[pick];
#ifdef ADVISED
        sum += columns[k * n + i];
#else
        sum += rows[i * m + k]; // advice: a gather
#endif
    }
    sums[i] = sum;
}
