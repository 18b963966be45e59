/* huge-pages: run a state machine with a table of 128 MiB. a: in small pages; b: in huge ones. */
#include "../driver.h"

enum { STATES = 1 << 21, SYMBOLS = 16, STEPS = 1500000, HUGE_PAGE = 2 << 20 };
static u32 *next;

static void prepare(int b)
{
    size_t bytes = sizeof *next * STATES * SYMBOLS;
    next = aligned_alloc(HUGE_PAGE, bytes);
    if (!next || madvise(next, bytes, b ? MADV_HUGEPAGE : MADV_NOHUGEPAGE))
        exit(1);
    for (size_t i = 0; i < (size_t)STATES * SYMBOLS; i++)
        next[i] = xorshift(&seed) % STATES;
}
INLINE u64 follow(void)
{
    u64 input = 1, state = 0;
    for (u32 i = 0; i < STEPS; i++)
        state = next[state * SYMBOLS + xorshift(&input) % SYMBOLS];
    return state;
}
KERNEL kernel_a(void)
{
    return follow();
}
KERNEL kernel_b(void)
{
    return follow();
}
