/* a: ijk matrix multiply; b: ikj. Small integers in doubles, so sums are exact. */
#include "pair.h"

enum { M = 56, N = 1000 }; /* (M x N) * (N x N); y is 7.6 MiB */
KERNEL kernel_a(double *restrict z, const double *x, const double *y)
{
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
            double s = 0;
            for (int k = 0; k < N; k++)
                s += x[i * N + k] * y[k * N + j];
            z[i * N + j] = s;
        }
    return z[0];
}
KERNEL kernel_b(double *restrict z, const double *x, const double *y)
{
    for (int i = 0; i < M; i++)
        for (int k = 0; k < N; k++)
            for (int j = 0; j < N; j++)
                z[i * N + j] += x[i * N + k] * y[k * N + j];
    return z[0];
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    double *x = alloc(8 * M * N), *y = alloc(8 * N * N), *z = alloc(8 * M * N);
    for (int i = 0; i < M * N; i++)
        x[i] = xorshift(&seed) & 15;
    for (int i = 0; i < N * N; i++)
        y[i] = xorshift(&seed) & 15;
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(z, x, y) : kernel_a(z, x, y);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    for (int i = 0; i < M * N; i++)
        sum = sum * 31 + (u64)z[i];
    printf("checksum=%llu\n", (unsigned long long)sum);
}
