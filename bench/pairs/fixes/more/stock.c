/* prefetch: fill the orders that are in stock. a: plainly; b: with a prefetch. */
#include "../driver.h"

enum { ITEMS = 26000000, ORDERS = 2000000 };
static u32 *stock, *orders, *refused;

static void prepare(int b)
{
    stock = alloc(ITEMS * sizeof *stock);
    orders = alloc((ORDERS + AHEAD) * sizeof *orders);
    refused = alloc(ORDERS * sizeof *refused);
    for (u32 i = 0; i < ORDERS; i++) {
        orders[i] = xorshift(&seed) % ITEMS;
        stock[orders[i]] = xorshift(&seed) % 4;
    }
}
INLINE u64 fill(int prefetches)
{
    u32 count = 0;
    for (u32 i = 0; i < ORDERS; i++) {
        if (prefetches)
            __builtin_prefetch(&stock[orders[i + AHEAD]]);
        if (stock[orders[i]])
            stock[orders[i]]--;
        else
            refused[count++] = i;
    }
    return count;
}
KERNEL kernel_a(void)
{
    return fill(0);
}
KERNEL kernel_b(void)
{
    return fill(1);
}
