/* Three updates of long vectors. a: a loop for each; b: one loop. */
#include "../pair.h"

enum { N = 1 << 22, REPS = 5 }; /* 3 x 32 MiB */
KERNEL kernel_a(u64 *x, u64 *y, u64 *z)
{
    for (int r = 0; r < REPS; r++) {
        for (int i = 0; i < N; i++)
            y[i] += x[i];
        for (int i = 0; i < N; i++)
            z[i] ^= y[i];
        for (int i = 0; i < N; i++)
            x[i] -= z[i];
    }
    return x[N / 2];
}
KERNEL kernel_b(u64 *x, u64 *y, u64 *z)
{
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < N; i++) {
            y[i] += x[i];
            z[i] ^= y[i];
            x[i] -= z[i];
        }
    return x[N / 2];
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u64 *x = alloc(N * sizeof *x), *y = alloc(N * sizeof *y), *z = alloc(N * sizeof *z);
    for (int i = 0; i < N; i++)
        x[i] = xorshift(&seed);
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(x, y, z) : kernel_a(x, y, z);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
