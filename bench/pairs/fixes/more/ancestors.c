/* huge-pages: follow two arrays of parents in turn. a: in small pages; b: in huge ones. */
#include "../driver.h"

enum { PEOPLE = 1 << 24, STEPS = 500000, HUGE_PAGE = 2 << 20 };
static u32 *parents[2];

static void prepare(int b)
{
    for (int side = 0; side < 2; side++) {
        parents[side] = aligned_alloc(HUGE_PAGE, PEOPLE * sizeof(u32));
        if (!parents[side] ||
            madvise(parents[side], PEOPLE * sizeof(u32), b ? MADV_HUGEPAGE : MADV_NOHUGEPAGE))
            exit(1);
        for (u32 i = 0; i < PEOPLE; i++)
            parents[side][i] = xorshift(&seed) % PEOPLE;
    }
}
INLINE u64 climb(void)
{
    u32 at = 0;
    for (u32 i = 0; i < STEPS; i++)
        at = parents[1][parents[0][at ^ i]];
    return at;
}
KERNEL kernel_a(void)
{
    return climb();
}
KERNEL kernel_b(void)
{
    return climb();
}
