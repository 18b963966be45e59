/* The main function of a pair whose variant b is variant a with one fix made. */
#include "../pair.h"

static void prepare(int b);
KERNEL kernel_a(void);
KERNEL kernel_b(void);

/* A prefetch's distance, in iterations. */
#ifndef AHEAD
#define AHEAD 32
#endif

#define INLINE static inline __attribute__((always_inline))

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    prepare(b);
    u64 start = now_ns();
    volatile u64 sum = b ? kernel_b() : kernel_a();
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - start));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
