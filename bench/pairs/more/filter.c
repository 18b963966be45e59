/* Keep the smaller half of random numbers. a: with a branch; b: store always, advance sometimes. */
#include "../pair.h"

enum { N = 1 << 20, REPS = 20, LIMIT = 1 << 30 }; /* 4 MiB */
KERNEL kernel_a(u32 *out, const u32 *in)
{
    u64 kept = 0;
    for (int r = 0; r < REPS; r++) {
        u32 n = 0;
        for (int i = 0; i < N; i++)
            if (in[i] < LIMIT)
                out[n++] = in[i];
        kept += n;
    }
    return kept;
}
KERNEL kernel_b(u32 *out, const u32 *in)
{
    u64 kept = 0;
    for (int r = 0; r < REPS; r++) {
        u32 n = 0;
        for (int i = 0; i < N; i++) {
            u32 value = in[i];
            out[n] = value;
            n += value < LIMIT;
        }
        kept += n;
    }
    return kept;
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u32 *in = alloc(N * sizeof *in), *out = alloc(N * sizeof *out);
    for (int i = 0; i < N; i++)
        in[i] = xorshift(&seed) % (2u * LIMIT);
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(out, in) : kernel_a(out, in);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
