/* Random reads of a 128 MiB table. a: 4 KiB pages; b: MADV_HUGEPAGE. Same code. */
#include "pair.h"

enum { N = 1 << 24, Q = 18000000, HUGE_PAGE = 2 << 20 };
static inline __attribute__((always_inline)) u64 work(const u64 *t, u64 rng)
{
    u64 s = 0;
    for (int q = 0; q < Q; q++)
        s += t[xorshift(&rng) % N];
    return s;
}
KERNEL kernel_a(const u64 *t, u64 rng)
{
    return work(t, rng);
}
KERNEL kernel_b(const u64 *t, u64 rng)
{
    return work(t, rng);
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u64 *t = aligned_alloc(HUGE_PAGE, N * sizeof *t);
    if (!t || madvise(t, N * sizeof *t, b ? MADV_HUGEPAGE : MADV_NOHUGEPAGE))
        return perror("table"), 1;
    for (int i = 0; i < N; i++)
        t[i] = i;
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(t, seed) : kernel_a(t, seed);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
