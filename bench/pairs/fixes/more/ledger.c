/* reorder: check a linked ledger's entries. a: linked in any order; b: as they were allocated. */
#include "../driver.h"

enum { ENTRIES = 1100000, REPS = 2 };
static struct entry {
    u64 debit, credit, date;
    struct entry *next;
    u64 account, reference;
} * first;

static void prepare(int b)
{
    u32 *places = order(ENTRIES, !b);
    struct entry *entries = alloc(ENTRIES * sizeof *entries);
    for (u32 i = ENTRIES; i-- > 0;) {
        entries[places[i]] = (struct entry){i, i / 2, i / 100, first, i % 97, i};
        first = &entries[places[i]];
    }
}
INLINE u64 check(void)
{
    u64 balance = 0, hash = 0;
    for (int r = 0; r < REPS; r++) {
        for (const struct entry *one = first; one; one = one->next) {
            balance += one->credit - one->debit;
            hash = hash * 31 + one->reference;
        }
    }
    return balance ^ hash;
}
KERNEL kernel_a(void)
{
    return check();
}
KERNEL kernel_b(void)
{
    return check();
}
