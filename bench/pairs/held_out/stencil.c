/* Smooth a grid. a: down the columns; b: along the rows. */
#include "../pair.h"

enum { SIDE = 2900 }; /* 32 MiB each */
static inline void smooth(float *out, const float *in, int at)
{
    out[at] = 0.25f * (in[at - 1] + in[at + 1] + in[at - SIDE] + in[at + SIDE]);
}
KERNEL kernel_a(float *out, const float *in)
{
    for (int x = 1; x < SIDE - 1; x++)
        for (int y = 1; y < SIDE - 1; y++)
            smooth(out, in, y * SIDE + x);
    return out[SIDE + 1];
}
KERNEL kernel_b(float *out, const float *in)
{
    for (int y = 1; y < SIDE - 1; y++)
        for (int x = 1; x < SIDE - 1; x++)
            smooth(out, in, y * SIDE + x);
    return out[SIDE + 1];
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    float *in = alloc(sizeof *in * SIDE * SIDE), *out = alloc(sizeof *out * SIDE * SIDE);
    for (int i = 0; i < SIDE * SIDE; i++)
        in[i] = i % 251;
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(out, in) : kernel_a(out, in);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
