/* prefetch: score the words of a text by their vectors. a: plainly; b: with a prefetch. */
#include "../driver.h"

enum { WORDS = 1 << 20, WIDTH = 8, TEXT = 2500000 };
static u64 (*vectors)[WIDTH];
static u32 *text;

static void prepare(int b)
{
    vectors = alloc(WORDS * sizeof *vectors);
    text = alloc((TEXT + AHEAD) * sizeof *text);
    for (u32 i = 0; i < TEXT; i++)
        text[i] = xorshift(&seed) % WORDS;
}
INLINE u64 score(int prefetches)
{
    u64 sum = 0;
    for (u32 i = 0; i < TEXT; i++) {
        u64 part = i;
        if (prefetches)
            __builtin_prefetch(vectors[text[i + AHEAD]]);
        for (int j = 0; j < WIDTH; j++)
            part = part * 31 + vectors[text[i]][j];
        sum += part;
    }
    return sum;
}
KERNEL kernel_a(void)
{
    return score(0);
}
KERNEL kernel_b(void)
{
    return score(1);
}
