// global: 48
// local: 16
// offset: 0
// arguments: bits=3072 int=13
kernel void k(global uint *data, int n) {
    global uint *own = data + 16 * get_global_id(0);
    uint row[16];
    for (int j = 0; j < 16; j++) row[j] = own[j];
    for (int i = 0; i < n; i++)
        for (int j = 1; j <= n - own[i] % 3; j++) row[j] = min(row[j], row[j - 1] + own[j]) ^ i;
    for (int j = n; j > 0; j--) own[j] = own[j + 1] * 3 + row[j];
}
