/* Random gather plus a hash of each element. a: plain; b: software prefetch. */
#include "pair.h"

enum { N = 1 << 23, Q = 1 << 21, AHEAD = 32, REPS = 3 }; /* 64 MiB table */
static inline u64 mix(u64 x)
{
#pragma GCC unroll 6
    for (int k = 0; k < 6; k++)
        x = (x ^ x >> 29) * 0x9e3779b97f4a7c15u;
    return x;
}
KERNEL kernel_a(const u64 *t, const u32 *idx)
{
    u64 s = 0;
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < Q; i++)
            s += mix(t[idx[i]]);
    return s;
}
KERNEL kernel_b(const u64 *t, const u32 *idx)
{
    u64 s = 0;
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < Q; i++) {
            __builtin_prefetch(&t[idx[i + AHEAD]]);
            s += mix(t[idx[i]]);
        }
    return s;
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u64 *t = alloc(N * sizeof *t);
    u32 *idx = alloc((Q + AHEAD) * sizeof *idx);
    for (int i = 0; i < N; i++)
        t[i] = i;
    for (int i = 0; i < Q; i++)
        idx[i] = xorshift(&seed) % N;
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(t, idx) : kernel_a(t, idx);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
