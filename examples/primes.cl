// Counts the primes below the global size, by trial division. Neighbouring work-items leave the loop at very
// different times, and all that find a prime add to one counter.
//
//   lanewright run examples/primes.cl --global 1000000 --arg count=zeros:1
bool is_prime(uint n) {
    if (n < 4) return n >= 2;
    if (n % 2 == 0) return false;
    for (uint divisor = 3; divisor <= 0xffff && divisor * divisor <= n; divisor += 2) {
        if (n % divisor == 0) return false;
    }
    return true;
}

kernel void primes(global uint *count) {
    if (is_prime(get_global_id(0))) atomic_inc(count);
}
