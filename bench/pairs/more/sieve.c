/* Sieve of Eratosthenes. a: over the whole range; b: in segments of 32 KiB. */
#include "../pair.h"

enum { ROOT = 5120, N = ROOT * ROOT, SEGMENT = 1 << 15 }; /* 25 MiB */
static inline __attribute__((always_inline)) u64 work(uint8_t *composite, u32 segment)
{
    static u32 primes[ROOT], next[ROOT];
    u32 count = 0;
    for (u32 p = 2; p < ROOT; p++)
        if (!composite[p]) {
            primes[count] = p;
            next[count++] = p * p;
            for (u32 m = p * p; m < ROOT; m += p)
                composite[m] = 1;
        }
    for (u32 end = segment; end <= N; end += segment)
        for (u32 i = 0; i < count; i++) {
            u32 m = next[i];
            for (u32 p = primes[i]; m < end; m += p)
                composite[m] = 1;
            next[i] = m;
        }
    return composite[N - 1] + count;
}
KERNEL kernel_a(uint8_t *composite)
{
    return work(composite, N);
}
KERNEL kernel_b(uint8_t *composite)
{
    return work(composite, SEGMENT);
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    uint8_t *composite = alloc(N);
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(composite) : kernel_a(composite);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
