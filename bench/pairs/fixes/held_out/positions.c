/* huge-pages: probe a game's table of positions. a: in small pages; b: in huge ones. */
#include "../driver.h"

enum { SLOTS = 1 << 25, PROBES = 1500000, HUGE_PAGE = 2 << 20 };
static u64 *table;

static void prepare(int b)
{
    table = aligned_alloc(HUGE_PAGE, SLOTS * sizeof *table);
    madvise(table, SLOTS * sizeof *table, b ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    memset(table, 1, SLOTS * sizeof *table);
}
INLINE u64 search(void)
{
    u64 position = seed;
    for (u32 i = 0; i < PROBES; i++) {
        u64 slot = xorshift(&position) % SLOTS;
        position += table[slot] & 1;
    }
    return position;
}
KERNEL kernel_a(void)
{
    return search();
}
KERNEL kernel_b(void)
{
    return search();
}
