/* Edit distance. a: keeping the whole table; b: two rows. */
#include "../pair.h"

enum { N = 4000 }; /* 61 MiB */
static inline __attribute__((always_inline)) u64 distance(u32 *table, const char *text, u32 rows)
{
    for (u32 x = 0; x < N; x++)
        table[x] = x;
    for (u32 y = 1; y < N; y++) {
        u32 *row = table + (u64)(y % rows) * N, *above = table + (u64)((y - 1) % rows) * N;
        row[0] = y;
        for (u32 x = 1; x < N; x++) {
            u32 gap = 1 + (row[x - 1] < above[x] ? row[x - 1] : above[x]);
            u32 change = above[x - 1] + (text[x] != text[N + y]);
            row[x] = gap < change ? gap : change;
        }
    }
    return table[(u64)((N - 1) % rows) * N + N - 1];
}
KERNEL kernel_a(u32 *table, const char *text)
{
    return distance(table, text, N);
}
KERNEL kernel_b(u32 *table, const char *text)
{
    return distance(table, text, 2);
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u32 *table = alloc(sizeof *table * N * N);
    char *text = alloc(2L * N);
    for (int i = 0; i < 2 * N; i++)
        text[i] = (char)('a' + xorshift(&seed) % 4);
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(table, text) : kernel_a(table, text);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
