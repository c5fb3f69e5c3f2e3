// Number theory: whether each odd number passes Fermat's test to base 2, by squaring and multiplying.
kernel void fermat_test(global uchar *passes, uint first) {
    uint n = first + 2 * get_global_id(0);
    ulong result = 1, base = 2;
    for (uint exponent = n - 1; exponent != 0; exponent >>= 1) {
        if (exponent & 1) result = result * base % n;
        base = base * base % n;
    }
    passes[get_global_id(0)] = result == 1;
}
