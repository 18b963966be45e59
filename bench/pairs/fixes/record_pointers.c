/* reorder: sum records through an array of pointers. a: in any order; b: as they were allocated. */
#include "driver.h"

enum { RECORDS = 1500000, REPS = 8 };
static struct record {
    u64 amount, owner, date;
} * *records;

static void prepare(int b)
{
    u32 *places = order(RECORDS, !b);
    records = alloc(RECORDS * sizeof(struct record *));
    for (u32 i = 0; i < RECORDS; i++)
        *(records[places[i]] = malloc(sizeof(struct record))) = (struct record){i, 1, 2};
}
INLINE u64 total(void)
{
    u64 sum = 0;
    for (u64 r = 0; r < REPS; r++)
        for (u32 i = 0; i < RECORDS; i++)
            sum += records[i]->amount ^ r;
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
