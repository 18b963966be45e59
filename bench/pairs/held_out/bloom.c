/* Query a Bloom filter. a: four bits anywhere; b: all four in one line. */
#include "../pair.h"

enum { WORDS = 1 << 23, QUERIES = 1 << 21, PROBES = 4 }; /* 64 MiB */
KERNEL kernel_a(const u64 *filter)
{
    u64 found = 0, state = 1;
    for (int i = 0; i < QUERIES; i++) {
        u64 hash = xorshift(&state), all = 1;
        for (int k = 0; k < PROBES; k++, hash *= 0x9e3779b97f4a7c15u)
            all &= filter[hash >> 41] >> hash % 64;
        found += all;
    }
    return found;
}
KERNEL kernel_b(const u64 *filter)
{
    u64 found = 0, state = 1;
    for (int i = 0; i < QUERIES; i++) {
        u64 hash = xorshift(&state), all = 1;
        const u64 *line = filter + (hash >> 44) * 8;
        for (int k = 0; k < PROBES; k++, hash >>= 9)
            all &= line[hash / 64 % 8] >> hash % 64;
        found += all;
    }
    return found;
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u64 *filter = alloc(WORDS * sizeof *filter);
    for (int i = 0; i < WORDS; i++)
        filter[i] = xorshift(&seed);
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(filter) : kernel_a(filter);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
