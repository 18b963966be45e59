/* Walks a scattered list of N nodes once, reading two fields of each. N is the argument. */
#include <stdlib.h>

struct node {
    _Alignas(64) volatile long value;
    struct node *volatile next;
};

enum { SCATTER = 7919 }; /* a prime, so the walk meets every node */

static __attribute__((noinline)) long walk(const struct node *node, long count)
{
    long sum = 0;
    while (count-- > 0) {
        sum += node->value;
        node = node->next;
    }
    return sum;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? atol(argv[1]) : 1;
    struct node *nodes = aligned_alloc(sizeof *nodes, count * sizeof *nodes);
    for (long i = 0; i < count; i++)
        nodes[i] = (struct node){0, &nodes[(i + SCATTER) % count]};
    return (int)walk(nodes, count);
}
