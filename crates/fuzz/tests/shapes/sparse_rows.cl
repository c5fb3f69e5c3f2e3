// Rows whose starts are loaded are fetched ahead, past the end of the buffer too.
// code has: prefetcht0
// global: 64
// local: 16
// offset: 0
// arguments: small=260 small=128 bits=64 bits=256
kernel void sparse_rows(global const int *start, global const int *columns, global const uint *x, global uint *y) {
    int row = get_global_id(0);
    uint sum = 0;
    for (int j = start[row]; j < start[row + 1] + 16; j++) sum += x[columns[j]];
    y[row] = sum;
}
