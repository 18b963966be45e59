/* reorder: value the items that an index points to. a: they lie in any order; b: in the index's. */
#include "../driver.h"

enum { ITEMS = 800000, REPS = 12 };
static struct item {
    u32 count, price;
    char name[40];
    u64 discount;
} * *items;

static void prepare(int b)
{
    u32 *places = order(ITEMS, !b);
    items = alloc(ITEMS * sizeof(struct item *));
    for (u32 i = 0; i < ITEMS; i++)
        *(items[places[i]] = malloc(sizeof(struct item))) = (struct item){i % 9, i % 500, "", 3};
}
INLINE u64 worth(void)
{
    u64 sum = 0;
    for (u32 r = 0; r < REPS; r++)
        for (u32 i = 0; i < ITEMS; i++)
            sum += (u64)items[i]->count * (items[i]->price + r) - items[i]->discount;
    return sum;
}
KERNEL kernel_a(void)
{
    return worth();
}
KERNEL kernel_b(void)
{
    return worth();
}
