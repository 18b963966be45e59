/* prefetch: list the ids that a large table has not seen. a: plainly; b: with a prefetch. */
#include "../driver.h"

enum { IDS = 96 << 20, EVENTS = 3000000 };
static unsigned char *seen;
static u32 *events, *fresh;

static void prepare(int b)
{
    seen = alloc(IDS);
    events = alloc((EVENTS + AHEAD) * sizeof *events);
    fresh = alloc(EVENTS * sizeof *fresh);
    for (u32 i = 0; i < EVENTS; i++) {
        events[i] = xorshift(&seed) % IDS;
        seen[events[i]] = seed >> 63;
    }
}
INLINE u64 count_new(int prefetches)
{
    u64 count = 0;
    for (u32 i = 0; i < EVENTS; i++) {
        if (prefetches)
            __builtin_prefetch(&seen[events[i + AHEAD]]);
        if (!seen[events[i]])
            fresh[count++] = events[i];
    }
    return count;
}
KERNEL kernel_a(void)
{
    return count_new(0);
}
KERNEL kernel_b(void)
{
    return count_new(1);
}
