/* a: column-major walk of a row-major matrix; b: row-major walk. */
#include "pair.h"

enum { N = 2500, REPS = 10 }; /* 48 MiB */
KERNEL kernel_a(const u64 *m)
{
    u64 s = 0;
    for (int r = 0; r < REPS; r++)
        for (int j = 0; j < N; j++)
            for (int i = 0; i < N; i++)
                s += m[i * N + j];
    return s;
}
KERNEL kernel_b(const u64 *m)
{
    u64 s = 0;
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                s += m[i * N + j];
    return s;
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u64 *m = alloc(sizeof *m * N * N);
    for (int i = 0; i < N * N; i++)
        m[i] = (u32)xorshift(&seed);
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(m) : kernel_a(m);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
