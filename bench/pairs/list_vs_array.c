/* a: shuffled linked list; b: the same 64-byte records scanned as an array. */
#include "pair.h"

enum { N = 3 << 18, REPS = 3 }; /* 48 MiB */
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
KERNEL kernel_b(const node *v)
{
    u64 s = 0;
    for (int r = 0; r < REPS; r++)
        for (u32 i = 0; i < N; i++)
            s += v[i].val;
    return s;
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    node *v = alloc(N * sizeof *v);
    u32 *o = order(N, !b);
    for (u32 i = 0; i < N; i++) {
        v[o[i]].val = o[i] * 2654435761u;
        v[o[i]].next = i + 1 < N ? &v[o[i + 1]] : NULL;
    }
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(v) : kernel_a(&v[o[0]]);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
