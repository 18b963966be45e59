/* reorder: replay an undo log. a: its entries lie in any order; b: in the log's. */
#include "../driver.h"

enum { ENTRIES = 1400000 };
static struct entry {
    struct entry *older;
    u64 offset, length, text[8];
} * newest;

static void prepare(int b)
{
    struct entry *all = alloc(ENTRIES * sizeof *all);
    u32 *places = order(ENTRIES, !b);
    for (u32 i = 0; i + 1 < ENTRIES; i++)
        all[places[i]] = (struct entry){&all[places[i + 1]], i, i % 80, {0}};
    newest = &all[places[0]];
}
INLINE u64 replay(void)
{
    u64 end = 0;
    for (const struct entry *one = newest; one; one = one->older)
        end += one->offset ^ one->length;
    return end;
}
KERNEL kernel_a(void)
{
    return replay();
}
KERNEL kernel_b(void)
{
    return replay();
}
