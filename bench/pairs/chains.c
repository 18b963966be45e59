/* a: one dependent chain; b: its 8 segments walked interleaved. Same misses. */
#include "pair.h"

enum { N = 3 << 18, REPS = 3, K = 8 }; /* 48 MiB */
typedef struct node {
    struct node *next;
    u64 val, pad[6];
} node;
KERNEL kernel_a(const node *head)
{
    u64 s = 0;
    for (int r = 0; r < REPS; r++)
        for (const node *p = head; p; p = p->next)
            s += p->val;
    return s;
}
KERNEL kernel_b(const node *v, const u32 *o)
{
    u64 s = 0;
    for (int r = 0; r < REPS; r++) {
        const node *p[K];
        for (int k = 0; k < K; k++)
            p[k] = &v[o[k * (N / K)]];
        for (u32 i = 0; i < N / K; i++)
#pragma GCC unroll 8
            for (int k = 0; k < K; k++)
                s += p[k]->val, p[k] = p[k]->next;
    }
    return s;
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    node *v = alloc(N * sizeof *v);
    u32 *o = order(N, 1);
    for (u32 i = 0; i < N; i++) {
        v[o[i]].val = o[i] * 2654435761u;
        v[o[i]].next = i + 1 < N ? &v[o[i + 1]] : NULL;
    }
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(v, o) : kernel_a(&v[o[0]]);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
