/* CSR SpMV. a: random columns; b: banded. The checksums differ by design. */
#include "pair.h"

enum { N = 1 << 20, PER_ROW = 6, BAND = 64, REPS = 6 }; /* x: 8 MiB, matrix: 76 MiB */
typedef struct {
    u32 *row, *col;
    double *val, *x, *y;
} csr;
static inline __attribute__((always_inline)) u64 work(csr m)
{
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < N; i++) {
            double s = 0;
            for (u32 k = m.row[i]; k < m.row[i + 1]; k++)
                s += m.val[k] * m.x[m.col[k]];
            m.y[i] = s;
        }
    return m.y[0];
}
KERNEL kernel_a(csr m)
{
    return work(m);
}
KERNEL kernel_b(csr m)
{
    return work(m);
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    csr m = {alloc(4 * (N + 1)), alloc(4 * N * PER_ROW), alloc(8 * N * PER_ROW), alloc(8 * N),
             alloc(8 * N)};
    for (u32 i = 0, k = 0; i < N; m.row[++i] = k) {
        m.x[i] = i & 15;
        for (int j = 0; j < PER_ROW; j++, k++) {
            u64 r = xorshift(&seed);
            m.col[k] = (b ? i + r % BAND - BAND / 2 : r) % N, m.val[k] = (int)(r >> 60);
        }
    }
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(m) : kernel_a(m);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    for (int i = 0; i < N; i++)
        sum = sum * 31 + (u64)m.y[i];
    printf("checksum=%llu\n", (unsigned long long)sum);
}
