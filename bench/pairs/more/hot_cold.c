/* Look-ups in an unbalanced search tree. a: 128-byte nodes; b: the payload is kept apart. */
#include "../pair.h"

enum { N = 1 << 18, Q = 300000, FAT = 32, THIN = 4 }; /* words in a node: 32 MiB, or 4 MiB */
enum { KEY, LEFT, RIGHT };
static inline __attribute__((always_inline)) u64 work(const u32 *tree, int words, u64 rng)
{
    u64 s = 0;
    for (int q = 0; q < Q; q++) {
        u32 key = xorshift(&rng) % N, at = 0;
        while (tree[at * words + KEY] != key)
            at = tree[at * words + (key < tree[at * words + KEY] ? LEFT : RIGHT)];
        s += at;
    }
    return s;
}
KERNEL kernel_a(const u32 *tree, u64 rng)
{
    return work(tree, FAT, rng);
}
KERNEL kernel_b(const u32 *tree, u64 rng)
{
    return work(tree, THIN, rng);
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv), words = b ? THIN : FAT;
    u32 *tree = alloc(N * words * sizeof *tree), *keys = order(N, 1);
    tree[KEY] = keys[0];
    for (u32 i = 1; i < N; i++) {
        u32 at = 0, *link;
        do
            link = &tree[at * words + (keys[i] < tree[at * words + KEY] ? LEFT : RIGHT)];
        while ((at = *link));
        *link = i;
        tree[i * words + KEY] = keys[i];
    }
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(tree, seed) : kernel_a(tree, seed);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
