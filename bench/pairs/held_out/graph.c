/* Search a graph breadth first. a: edges go anywhere; b: to nodes with nearby numbers. */
#include "../pair.h"

enum { N = 1 << 21, DEGREE = 4, NEAR = 256 };
static inline __attribute__((always_inline)) u64 search(const u32 *edges, u32 *depth, u32 *queue)
{
    u32 count = 1;
    u64 sum = 0;
    depth[0] = 1;
    for (u32 i = 0; i < count; i++) {
        u32 node = queue[i];
        sum += depth[node];
        for (const u32 *to = edges + (u64)node * DEGREE; to < edges + (node + 1L) * DEGREE; to++) {
            if (!depth[*to]) {
                depth[*to] = depth[node] + 1;
                queue[count++] = *to;
            }
        }
    }
    return sum;
}
KERNEL kernel_a(const u32 *edges, u32 *depth, u32 *queue)
{
    return search(edges, depth, queue);
}
KERNEL kernel_b(const u32 *edges, u32 *depth, u32 *queue)
{
    return search(edges, depth, queue);
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u32 *edges = alloc(sizeof *edges * N * DEGREE);
    u32 *depth = alloc(N * sizeof *depth), *queue = alloc(N * sizeof *queue);
    for (int i = 0; i < N * DEGREE; i++)
        edges[i] = (i / DEGREE + xorshift(&seed) % (b ? NEAR : N) + N - NEAR / 2) % N;
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(edges, depth, queue) : kernel_a(edges, depth, queue);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
