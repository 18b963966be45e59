/* huge-pages: search a random graph breadth first. a: in small pages; b: in huge ones. */
#include "driver.h"

enum { VERTICES = 1 << 22, MOST_EDGES = 7, HUGE_PAGE = 2 << 20 };
static u32 *starts, *edges, *depths, *queue;

INLINE u32 *words(size_t count, int is_huge)
{
    size_t bytes = (count * sizeof(u32) / HUGE_PAGE + 1) * HUGE_PAGE;
    u32 *memory = aligned_alloc(HUGE_PAGE, bytes);
    if (!memory || madvise(memory, bytes, is_huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE))
        exit(1);
    return memset(memory, 0, bytes);
}
static void prepare(int b)
{
    starts = words(VERTICES + 1, b);
    edges = words((size_t)VERTICES * (MOST_EDGES + 2) / 2, b);
    depths = words(VERTICES, b);
    queue = words(VERTICES, b);
    for (u32 vertex = 0, edge = 0; vertex < VERTICES; starts[++vertex] = edge)
        for (u64 left = 1 + xorshift(&seed) % MOST_EDGES; left > 0; left--)
            edges[edge++] = xorshift(&seed) % VERTICES;
}
INLINE u64 search(void)
{
    u32 end = depths[0] = 1;
    for (u32 next = 0; next < end; next++) {
        u32 vertex = queue[next], depth = depths[vertex];
        for (u32 edge = starts[vertex]; edge < starts[vertex + 1]; edge++)
            if (!depths[edges[edge]])
                depths[queue[end++] = edges[edge]] = depth + 1;
    }
    return end;
}
KERNEL kernel_a(void)
{
    return search();
}
KERNEL kernel_b(void)
{
    return search();
}
