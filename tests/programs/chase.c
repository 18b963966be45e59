/* Visits each node of a shuffled list once: along one chain, or along eight side by side. */
#include <stdlib.h>

enum { NODES = 1 << 16, CHAINS = 8, STRIDE = 40503 }; /* 4 MiB; the stride is odd */

struct node {
    _Alignas(64) struct node *next;
};

static struct node nodes[NODES];

/* A bijection with no steady step for a prefetcher to learn. */
static struct node *nth(unsigned n)
{
    n = n * STRIDE % NODES;
    return &nodes[(n ^ n >> 7) * STRIDE % NODES];
}

__attribute__((noipa)) static void *one_chain(void)
{
    struct node *p = nth(0);
    for (int i = 0; i < NODES; i++)
        p = p->next; /* the stall */
    return p;
}

__attribute__((noipa)) static int many_chains(void)
{
    struct node *p[CHAINS];
    for (int k = 0; k < CHAINS; k++)
        p[k] = nth(k * (NODES / CHAINS));
    for (int i = 0; i < NODES / CHAINS; i++)
#pragma GCC unroll 8
        for (int k = 0; k < CHAINS; k++)
            p[k] = p[k]->next;
    int ends = 0;
    for (int k = 0; k < CHAINS; k++)
        ends += p[k] == nth(0);
    return ends;
}

int main(void)
{
    for (unsigned i = 0; i < NODES; i++)
        nth(i)->next = nth(i + 1);
    return one_chain() != nth(0) || many_chains() != 1;
}
