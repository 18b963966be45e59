/* Split keys by their top bits. a: 16,384 ways; b: 16 ways. */
#include "../pair.h"

enum { N = 1 << 23, WIDE_BITS = 14, NARROW_BITS = 4 }; /* 32 MiB */
static inline __attribute__((always_inline)) u64 split(u32 *out, const u32 *in, int bits)
{
    static u32 next[1 << WIDE_BITS];
    for (int i = 0; i < N; i++)
        next[in[i] >> (32 - bits)]++;
    for (u32 part = 0, start = 0; part < 1u << bits; part++) {
        u32 count = next[part];
        next[part] = start;
        start += count;
    }
    for (int i = 0; i < N; i++)
        out[next[in[i] >> (32 - bits)]++] = in[i];
    return out[N / 2];
}
KERNEL kernel_a(u32 *out, const u32 *in)
{
    return split(out, in, WIDE_BITS);
}
KERNEL kernel_b(u32 *out, const u32 *in)
{
    return split(out, in, NARROW_BITS);
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u32 *in = alloc(N * sizeof *in), *out = alloc(N * sizeof *out);
    for (int i = 0; i < N; i++)
        in[i] = xorshift(&seed);
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(out, in) : kernel_a(out, in);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
