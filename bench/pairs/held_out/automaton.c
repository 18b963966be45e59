/* Run a state machine over text. a: a table of 256 KiB; b: of 16 KiB. */
#include "../pair.h"

enum { N = 1 << 24, LETTERS = 64, STATES = 64 };
static inline __attribute__((always_inline)) u64 scan(const u32 *table, const uint8_t *text)
{
    u64 sum = 0;
    for (u32 i = 0, state = 0; i < N; i++)
        sum += state = table[state + text[i]];
    return sum;
}
KERNEL kernel_a(const u32 *table, const uint8_t *text)
{
    return scan(table, text);
}
KERNEL kernel_b(const u32 *table, const uint8_t *text)
{
    return scan(table, text);
}

int main(int argc, char **argv)
{
    int b = wants_b(argc, argv);
    u32 states = b ? STATES : 16 * STATES, *table = alloc(sizeof *table * states * LETTERS);
    uint8_t *text = alloc(N);
    for (u32 i = 0; i < states * LETTERS; i++)
        table[i] = xorshift(&seed) % states * LETTERS;
    for (int i = 0; i < N; i++)
        text[i] = xorshift(&seed) % LETTERS;
    u64 t0 = now_ns();
    volatile u64 sum = b ? kernel_b(table, text) : kernel_a(table, text);
    fprintf(stderr, "kernel_ns=%llu\n", (unsigned long long)(now_ns() - t0));
    printf("checksum=%llu\n", (unsigned long long)sum);
}
