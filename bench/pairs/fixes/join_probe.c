/* prefetch: probe a large table, and branch on what is there. a: plainly; b: with a prefetch. */
#include "driver.h"

enum { SLOT_BITS = 24, KEYS = 1500000 };
static u32 *slots, *keys;

INLINE u32 *slot_of(u32 key)
{
    return &slots[key * 2654435761U >> (32 - SLOT_BITS)];
}
static void prepare(int b)
{
    slots = alloc(sizeof *slots << SLOT_BITS);
    keys = alloc((KEYS + AHEAD) * sizeof *keys);
    for (u32 i = 0; i < KEYS; i++) {
        keys[i] = (u32)xorshift(&seed);
        if (keys[i] >> 30 == 0)
            *slot_of(keys[i]) = keys[i];
    }
}
INLINE u64 join(int prefetches)
{
    volatile u64 matches = 0;
    for (u32 i = 0; i < KEYS; i++) {
        if (prefetches)
            __builtin_prefetch(slot_of(keys[i + AHEAD]));
        if (*slot_of(keys[i]) == keys[i])
            matches += i;
    }
    return matches;
}
KERNEL kernel_a(void)
{
    return join(0);
}
KERNEL kernel_b(void)
{
    return join(1);
}
