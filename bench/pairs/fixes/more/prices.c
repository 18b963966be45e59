/* prefetch: convert the prices of the items that were sold. a: plainly; b: with a prefetch. */
#include "../driver.h"

enum { ITEMS = 10000000, SALES = 3000000 };
static u64 *prices;
static u32 *sales;
static volatile u64 rate = 977;

static void prepare(int b)
{
    prices = alloc(ITEMS * sizeof *prices);
    sales = alloc((SALES + AHEAD) * sizeof *sales);
    for (u32 i = 0; i < SALES; i++)
        prices[sales[i] = xorshift(&seed) % ITEMS] = i;
}
INLINE u64 convert(int prefetches)
{
    u64 sum = 0;
    for (u32 i = 0; i < SALES; i++) {
        if (prefetches)
            __builtin_prefetch(&prices[sales[i + AHEAD]]);
        u64 cents = prices[sales[i]] * 1000 / rate;
        sum += cents / 100 + cents % 100 / 50 + cents % 7;
    }
    return sum;
}
KERNEL kernel_a(void)
{
    return convert(0);
}
KERNEL kernel_b(void)
{
    return convert(1);
}
