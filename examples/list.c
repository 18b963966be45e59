/* A linked list whose order has nothing to do with where its nodes lie, as in any list that has
 * seen many insertions. `make demo` profiles it. Run it as `list ordered` to see the cure. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NODES = 300000, LAPS = 5 }; /* 37 MiB, which is more than most caches hold */

struct node {
    struct node *next;
    long value;
    char name[104];
};

static struct node *nodes[NODES];

static void shuffle(void)
{
    uint64_t state = 1;
    for (size_t i = NODES - 1; i > 0; i--) {
        state = state * 6364136223846793005u + 1; /* Knuth's generator: the same list each time */
        size_t j = (state >> 33) % (i + 1);
        struct node *other = nodes[j];
        nodes[j] = nodes[i];
        nodes[i] = other;
    }
}

__attribute__((noinline)) static long walk(const struct node *head)
{
    long sum = 0;
    for (int lap = 0; lap < LAPS; lap++)
        for (const struct node *node = head; node; node = node->next)
            sum += node->value;
    return sum;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; i < NODES; i++) {
        nodes[i] = malloc(sizeof(struct node));
        if (!nodes[i])
            return EXIT_FAILURE;
        nodes[i]->value = (long)(i % 100);
    }
    if (argc < 2 || strcmp(argv[1], "ordered") != 0)
        shuffle();
    for (size_t i = 0; i < NODES; i++)
        nodes[i]->next = i + 1 < NODES ? nodes[i + 1] : NULL;
    printf("sum %ld\n", walk(nodes[0]));
    return EXIT_SUCCESS;
}
