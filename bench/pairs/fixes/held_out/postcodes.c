/* prefetch: sort letters by their postcodes' zones. a: plainly; b: with a prefetch. */
#include "../driver.h"

enum { POSTCODES = 90000000, LETTERS = 2500000 };
static uint8_t *zones;
static u32 *letters, *abroad;

static void prepare(int b)
{
    zones = alloc(POSTCODES);
    letters = alloc((LETTERS + AHEAD) * sizeof *letters);
    abroad = alloc(LETTERS * sizeof *abroad);
    for (u32 i = 0; i < LETTERS; i++) {
        letters[i] = xorshift(&seed) % POSTCODES;
        zones[letters[i]] = xorshift(&seed) % 7;
    }
}
INLINE u64 sort(int prefetches)
{
    u64 count = 0, postage = 0;
    for (u32 i = 0; i < LETTERS; i++) {
        if (prefetches)
            __builtin_prefetch(&zones[letters[i + AHEAD]]);
        if (zones[letters[i]] == 0)
            abroad[count++] = i;
        else
            postage += 1000 / zones[letters[i]];
    }
    return count + postage;
}
KERNEL kernel_a(void)
{
    return sort(0);
}
KERNEL kernel_b(void)
{
    return sort(1);
}
