/* a: naive out-of-place transpose; b: 16x16 blocked. */
#include "pair.h"

enum { N = 2000, B = 16, REPS = 12 }; /* 2 x 30.5 MiB */
KERNEL kernel_a(u64 *d, const u64 *s)
{
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                d[j * N + i] = s[i * N + j];
    return d[1];
}
KERNEL kernel_b(u64 *d, const u64 *s)
{
    for (int r = 0; r < REPS; r++)
        for (int ii = 0; ii < N; ii += B)
            for (int jj = 0; jj < N; jj += B)
                for (int i = ii; i < ii + B; i++)
                    for (int j = jj; j < jj + B; j++)
                        d[j * N + i] = s[i * N + j];
    return d[1];
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u64 *s = alloc(sizeof *s * N * N), *d = alloc(sizeof *d * N * N);
    for (int i = 0; i < N * N; i++)
        s[i] = xorshift(&seed);
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(d, s) : kernel_a(d, s);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    u64 h = sum;
    for (int i = 0; i < N * N; i++)
        h = h * 31 + d[i];
    sum = h;
    printf("checksum=%llu\n", (unsigned long long)sum);
}
