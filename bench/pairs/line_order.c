/* Read each line of a buffer once per pass. a: random order; b: sequential. */
#include "pair.h"

enum { N = 1 << 20, REPS = 24 }; /* 64 MiB */
static inline __attribute__((always_inline)) u64 work(const u64 *buf, const u32 *o)
{
    u64 s = 0;
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < N; i++)
            s += buf[o[i] * 8ul];
    return s;
}
KERNEL kernel_a(const u64 *buf, const u32 *o)
{
    return work(buf, o);
}
KERNEL kernel_b(const u64 *buf, const u32 *o)
{
    return work(buf, o);
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u64 *buf = alloc(N * 64ul);
    for (int i = 0; i < N; i++)
        buf[i * 8] = (u32)xorshift(&seed);
    u32 *o = order(N, !b);
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(buf, o) : kernel_a(buf, o);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
