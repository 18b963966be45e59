/* Four loops, from one that only waits for memory to one that never does. */
#include <stdint.h>
#include <stdio.h>

enum { LINES = 1 << 18, VISITS = 1 << 17 }; /* 16 MiB: eight times a Cortex-A15's L2 */

static struct line {
    _Alignas(64) uint32_t next;
} lines[LINES];

static uint32_t scramble(uint32_t value, int rounds)
{
    for (int round = 0; round < rounds; round++)
        value = (value ^ value >> 15) * 2654435761u + 1;
    return value;
}

/* Each load waits for the one before it, and for `rounds` of arithmetic on its result. */
static inline __attribute__((always_inline)) uint32_t walk(uint32_t at, int rounds)
{
    for (uint32_t visit = 0; visit < VISITS; visit++)
        at = (scramble(lines[at].next, rounds) + visit * 40503) % LINES;
    return at;
}

__attribute__((noipa)) static uint32_t pointer_chase(uint32_t at)
{
    return walk(at, 0);
}

__attribute__((noipa)) static uint32_t light_hashing(uint32_t at)
{
    return walk(at, 4);
}

__attribute__((noipa)) static uint32_t heavy_hashing(uint32_t at)
{
    return walk(at, 16);
}

__attribute__((noipa)) static uint32_t arithmetic(uint32_t value)
{
    return scramble(value, VISITS);
}

int main(void)
{
    for (uint32_t line = 0; line < LINES; line++)
        lines[line].next = scramble(line, 2);
    printf("%u\n", arithmetic(heavy_hashing(light_hashing(pointer_chase(0)))));
    return 0;
}
