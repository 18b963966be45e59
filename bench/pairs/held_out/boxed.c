/* Sum the weights of records. a: through pointers, in no order; b: from an array of them. */
#include "../pair.h"

enum { N = 1 << 21, REPS = 3 };
struct record {
    u64 weight, rest[3];
};
KERNEL kernel_a(struct record *const *boxes)
{
    u64 sum = 0;
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < N; i++)
            sum += boxes[i]->weight ^ r;
    return sum;
}
KERNEL kernel_b(const struct record *records)
{
    u64 sum = 0;
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < N; i++)
            sum += records[i].weight ^ r;
    return sum;
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    struct record *records = alloc(N * sizeof *records), **boxes = alloc(N * sizeof(void *));
    const u32 *places = order(N, 1);
    for (int i = 0; i < N; i++) {
        records[i].weight = i;
        boxes[i] = &records[places[i]];
    }
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(records) : kernel_a(boxes);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
