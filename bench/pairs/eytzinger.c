/* lower_bound. a: textbook binary search; b: Eytzinger layout, no prefetch. */
#include "pair.h"

enum { N = 12000000, Q = 500000 }; /* 46 MiB; keys are 1, 3, 5, ... */
KERNEL kernel_a(const u32 *v, u64 rng)
{
    u64 s = 0;
    for (int q = 0; q < Q; q++) {
        u32 x = xorshift(&rng) % (2 * N), lo = 0, hi = N;
        while (lo < hi) {
            u32 mid = (lo + hi) / 2;
            if (v[mid] < x)
                lo = mid + 1;
            else
                hi = mid;
        }
        s += v[lo];
    }
    return s;
}
KERNEL kernel_b(const u32 *v, u64 rng)
{
    u64 s = 0;
    for (int q = 0; q < Q; q++) {
        u32 x = xorshift(&rng) % (2 * N), k = 1;
        while (k <= N)
            k = 2 * k + (v[k] < x);
        s += v[k >> __builtin_ffs(~k)];
    }
    return s;
}
static u32 fill(u32 *v, u32 k, u32 i)
{
    if (k > N)
        return i;
    i = fill(v, 2 * k, i);
    v[k] = 2 * i + 1;
    return fill(v, 2 * k + 1, i + 1);
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u32 *v = alloc((N + 1) * sizeof *v);
    if (b)
        fill(v, 1, 0);
    else
        for (u32 i = 0; i < N; i++)
            v[i] = 2 * i + 1;
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(v, seed) : kernel_a(v, seed);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
