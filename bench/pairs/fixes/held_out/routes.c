/* pack: look up next hops at random. a: in entries of 64 bytes; b: in an array of their own. */
#include "../driver.h"

enum { ROUTES = 1 << 21, PACKETS = 12000000 };
static struct route {
    u32 hop, metric;
    u64 statistics[7];
} * routes;
static u32 *hops;

static void prepare(int b)
{
    routes = alloc(ROUTES * sizeof *routes);
    hops = alloc(ROUTES * sizeof *hops);
}
INLINE u64 forward(int is_packed)
{
    u64 sum = 0, state = seed;
    for (u32 i = 0; i < PACKETS; i++) {
        u64 to = xorshift(&state) % ROUTES;
        sum += is_packed ? hops[to] : routes[to].hop;
    }
    return sum;
}
KERNEL kernel_a(void)
{
    return forward(0);
}
KERNEL kernel_b(void)
{
    return forward(1);
}
