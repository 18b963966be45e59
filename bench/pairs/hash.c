/* Successful lookups at load 0.5. a: chained buckets; b: linear probing. */
#include "pair.h"

enum { BITS = 21, SLOTS = 1 << BITS, N = SLOTS / 2, Q = 4500000 };
typedef struct node {
    u64 key, val;
    struct node *next;
} node;
typedef struct {
    u64 key, val;
} slot;
static inline u64 key_of(u64 i)
{
    i = (i + 1) * 0xff51afd7ed558ccdu;
    return i ^ i >> 32;
}
static inline u64 hash(u64 k)
{
    return k * 0x9e3779b97f4a7c15u >> (64 - BITS);
}
KERNEL kernel_a(node **t, u64 rng)
{
    u64 s = 0;
    for (int q = 0; q < Q; q++) {
        u64 k = key_of(xorshift(&rng) % N);
        const node *p = t[hash(k)];
        while (p->key != k)
            p = p->next;
        s += p->val;
    }
    return s;
}
KERNEL kernel_b(const slot *t, u64 rng)
{
    u64 s = 0;
    for (int q = 0; q < Q; q++) {
        u64 k = key_of(xorshift(&rng) % N), h = hash(k);
        while (t[h].key != k)
            h = (h + 1) % SLOTS;
        s += t[h].val;
    }
    return s;
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    slot *open = b ? alloc(SLOTS * sizeof *open) : NULL;
    node **heads = b ? NULL : alloc(SLOTS * sizeof *heads);
    for (u64 i = 0; i < N; i++) {
        u64 k = key_of(i), h = hash(k);
        if (b) {
            while (open[h].key)
                h = (h + 1) % SLOTS;
            open[h] = (slot){k, i};
        } else {
            node *p = malloc(sizeof *p);
            if (!p)
                return 1;
            *p = (node){k, i, heads[h]}, heads[h] = p;
        }
    }
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(open, seed) : kernel_a(heads, seed);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
