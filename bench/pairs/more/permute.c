/* Apply a permutation. a: scatter, with random stores; b: gather, with random loads. */
#include "../pair.h"

enum { N = 1 << 22, REPS = 3 }; /* 2 x 32 MiB */
KERNEL kernel_a(u64 *to, const u64 *from, const u32 *place)
{
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < N; i++)
            to[place[i]] = from[i];
    return to[1];
}
KERNEL kernel_b(u64 *to, const u64 *from, const u32 *origin)
{
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < N; i++)
            to[i] = from[origin[i]];
    return to[1];
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u64 *from = alloc(N * sizeof *from), *to = alloc(N * sizeof *to);
    u32 *place = order(N, 1), *origin = alloc(N * sizeof *origin);
    for (u32 i = 0; i < N; i++) {
        from[i] = i;
        origin[place[i]] = i;
    }
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(to, from, origin) : kernel_a(to, from, place);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
