/* prefetch: add up the distances to places. a: plainly; b: with a prefetch. */
#include "../driver.h"

enum { PLACES = 7000000, TRIPS = 3000000 };
static struct place {
    double north, east;
} * places;
static u32 *trips;

static void prepare(int b)
{
    places = alloc(PLACES * sizeof *places);
    trips = alloc((TRIPS + AHEAD) * sizeof *trips);
    for (u32 i = 0; i < TRIPS; i++)
        trips[i] = xorshift(&seed) % PLACES;
}
INLINE u64 travel(int prefetches)
{
    double sum = 0;
    for (u32 i = 0; i < TRIPS; i++) {
        if (prefetches)
            __builtin_prefetch(&places[trips[i + AHEAD]]);
        struct place to = places[trips[i]];
        double square = to.north * to.north + to.east * to.east + 1, root = square;
#pragma GCC unroll 4
        for (int step = 0; step < 4; step++)
            root = (root + square / root) / 2;
        sum += root;
    }
    return (u64)sum;
}
KERNEL kernel_a(void)
{
    return travel(0);
}
KERNEL kernel_b(void)
{
    return travel(1);
}
