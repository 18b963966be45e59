/* shrink: total the trades. a: their fields' order leaves 16 of 40 bytes empty; b: none. */
#include "driver.h"

enum { TRADES = 2000000, REPS = 20 };
static struct trade {
    char side;
    u64 price;
    short venue;
    u64 amount;
    u32 fee;
} * trades;
static struct ordered_trade {
    u64 price, amount;
    u32 fee;
    short venue;
    char side;
} * ordered;

static void prepare(int b)
{
    ordered = (void *)(trades = alloc(TRADES * sizeof *trades));
}
KERNEL kernel_a(void)
{
    u64 sum = 0;
    for (u32 r = 0; r < REPS; r++)
        for (const struct trade *one = trades; one < trades + TRADES; one++)
            sum += one->side + one->price * (one->amount + r) + one->fee;
    return sum;
}
KERNEL kernel_b(void)
{
    u64 sum = 0;
    for (u32 r = 0; r < REPS; r++)
        for (const struct ordered_trade *one = ordered; one < ordered + TRADES; one++)
            sum += one->side + one->price * (one->amount + r) + one->fee;
    return sum;
}
