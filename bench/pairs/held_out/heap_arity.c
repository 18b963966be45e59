/* Replace the least of a priority queue. a: a binary heap; b: one with eight children. */
#include "../pair.h"

enum { N = 1 << 22, STEPS = 400000 }; /* 32 MiB */
static inline __attribute__((always_inline)) u64 churn(u64 *heap, u32 arity)
{
    u64 sum = 0, state = 1;
    for (int step = 0; step < STEPS; step++) {
        u64 key = heap[0] + (xorshift(&state) >> 20);
        u32 at = 0;
        sum += heap[0];
        for (u32 first; (first = at * arity + 1) + arity <= N;) {
            u32 least = first;
            for (u32 child = first + 1; child < first + arity; child++)
                least = heap[child] < heap[least] ? child : least;
            if (heap[least] >= key)
                break;
            heap[at] = heap[least];
            at = least;
        }
        heap[at] = key;
    }
    return sum;
}
KERNEL kernel_a(u64 *heap)
{
    return churn(heap, 2);
}
KERNEL kernel_b(u64 *heap)
{
    return churn(heap, 8);
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u64 *heap = alloc(N * sizeof *heap);
    for (u32 i = 1; i < N; i++)
        heap[i] = heap[(i - 1) / (b ? 8 : 2)] + (xorshift(&seed) >> 24);
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(heap) : kernel_a(heap);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
