/* reorder: total the invoices in a folder. a: they lie in any order; b: in the folder's. */
#include "../driver.h"

enum { INVOICES = 1300000, REPS = 6 };
static struct invoice {
    u64 net, tax;
    char customer[56];
} * *folder;

static void prepare(int b)
{
    u32 *places = order(INVOICES, !b);
    folder = alloc(INVOICES * sizeof(struct invoice *));
    for (u32 i = 0; i < INVOICES; i++)
        *(folder[places[i]] = malloc(sizeof(struct invoice))) = (struct invoice){i, 19, ""};
}
INLINE u64 total(void)
{
    u64 sum = 0;
    for (u32 r = 0; r < REPS; r++)
        for (u32 i = 0; i < INVOICES; i++)
            sum += folder[i]->net * (100 + folder[i]->tax + r) / 100;
    return sum;
}
KERNEL kernel_a(void)
{
    return total();
}
KERNEL kernel_b(void)
{
    return total();
}
