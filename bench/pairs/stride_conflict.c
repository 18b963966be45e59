/* Column sums. a: 4096-byte row pitch (set conflicts); b: padded by one line. */
#include "pair.h"

enum { ROWS = 256, COLS = 512, REPS = 600 }; /* 1 MiB */
static inline __attribute__((always_inline)) u64 work(const u64 *m, int pitch)
{
    u64 s = 0;
    for (int r = 0; r < REPS; r++)
        for (int j = 0; j < COLS; j++)
            for (int i = 0; i < ROWS; i++)
                s += m[i * pitch + j];
    return s;
}
KERNEL kernel_a(const u64 *m)
{
    return work(m, COLS);
}
KERNEL kernel_b(const u64 *m)
{
    return work(m, COLS + 8);
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    int pitch = b ? COLS + 8 : COLS;
    u64 *m = alloc(sizeof *m * ROWS * pitch);
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLS; j++)
            m[i * pitch + j] = (u32)xorshift(&seed);
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(m) : kernel_a(m);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
