/* prefetch: join by linear probing, at a load of a half. a: plainly; b: with a prefetch. */
#include "driver.h"

enum { SLOT_BITS = 22, SLOTS = 1 << SLOT_BITS, KEYS = 3000000 };
static struct slot {
    u64 key, value;
} * slots;
static u64 *keys;

INLINE u64 home_of(u64 key)
{
    return key * 0x9e3779b97f4a7c15U >> (64 - SLOT_BITS);
}
INLINE struct slot *find(u64 key)
{
    u64 at = home_of(key);
    while (slots[at].key && slots[at].key != key)
        at = (at + 1) % SLOTS;
    return &slots[at];
}
static void prepare(int b)
{
    slots = alloc(SLOTS * sizeof *slots);
    keys = alloc((KEYS + AHEAD) * sizeof *keys);
    for (u32 i = 0; i < KEYS; i++) {
        keys[i] = xorshift(&seed);
        if (keys[i] % 3)
            *find(keys[i]) = (struct slot){keys[i], i};
    }
}
INLINE u64 join(int prefetches)
{
    u64 sum = 0;
    for (u32 i = 0; i < KEYS; i++) {
        if (prefetches)
            __builtin_prefetch(&slots[home_of(keys[i + AHEAD])]);
        sum += find(keys[i])->value;
    }
    return sum;
}
KERNEL kernel_a(void)
{
    return join(0);
}
KERNEL kernel_b(void)
{
    return join(1);
}
