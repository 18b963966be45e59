/* huge-pages: add to counters all over 256 MiB. a: in small pages; b: in huge ones. */
#include "../driver.h"

enum { COUNTERS = 64 << 20, ITEMS = 12000000, HUGE_PAGE = 2 << 20 };
static u32 *counters;

static void prepare(int b)
{
    size_t bytes = COUNTERS * sizeof *counters;
    counters = aligned_alloc(HUGE_PAGE, bytes);
    if (!counters || madvise(counters, bytes, b ? MADV_HUGEPAGE : MADV_NOHUGEPAGE))
        exit(1);
    memset(counters, 1, bytes);
}
INLINE u64 count(void)
{
    u64 state = seed;
    for (int i = 0; i < ITEMS; i++)
        counters[xorshift(&state) % COUNTERS]++;
    return counters[1];
}
KERNEL kernel_a(void)
{
    return count();
}
KERNEL kernel_b(void)
{
    return count();
}
