/* Count random keys. a: in 64-bit counters; b: in bytes. */
#include "../pair.h"

enum { KEYS = 1 << 21, Q = 10000000 }; /* 16 MiB, or 2 MiB */
KERNEL kernel_a(u64 *counts, u64 rng)
{
    for (int q = 0; q < Q; q++)
        counts[xorshift(&rng) % KEYS]++;
    return counts[0];
}
KERNEL kernel_b(uint8_t *counts, u64 rng)
{
    for (int q = 0; q < Q; q++)
        counts[xorshift(&rng) % KEYS]++;
    return counts[0];
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    void *counts = alloc(KEYS * sizeof(u64));
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(counts, seed) : kernel_a(counts, seed);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
