/* prefetch: sign each request with its session's key. a: plainly; b: with a prefetch. */
#include "../driver.h"

enum { SESSIONS = 14000000, REQUESTS = 1500000, ROUNDS = 9 };
static u64 *keys;
static u32 *requests;

static void prepare(int b)
{
    keys = alloc(SESSIONS * sizeof *keys);
    requests = alloc((REQUESTS + AHEAD) * sizeof *requests);
    for (u32 i = 0; i < REQUESTS; i++)
        requests[i] = xorshift(&seed) % SESSIONS;
}
INLINE u64 sign(int prefetches)
{
    u64 all = 0;
    for (u32 i = 0; i < REQUESTS; i++) {
        if (prefetches)
            __builtin_prefetch(&keys[requests[i + AHEAD]]);
        u64 mark = keys[requests[i]] + i;
        for (int round = 0; round < ROUNDS; round++)
            mark = (mark << 13 | mark >> 51) + (mark ^ round);
        all ^= mark;
    }
    return all;
}
KERNEL kernel_a(void)
{
    return sign(0);
}
KERNEL kernel_b(void)
{
    return sign(1);
}
