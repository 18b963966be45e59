/* prefetch: switch on the grade of each pupil in a roll. a: plainly; b: with a prefetch. */
#include "../driver.h"

enum { PUPILS = 20000000, ROLL = 2500000 };
static u32 *grades, *roll;
static volatile u64 low, middle, high;

static void prepare(int b)
{
    grades = alloc(PUPILS * sizeof *grades);
    roll = alloc((ROLL + AHEAD) * sizeof *roll);
    for (u32 i = 0; i < ROLL; i++) {
        roll[i] = xorshift(&seed) % PUPILS;
        grades[roll[i]] = xorshift(&seed) % 100;
    }
}
INLINE u64 tally(int prefetches)
{
    for (u32 i = 0; i < ROLL; i++) {
        if (prefetches)
            __builtin_prefetch(&grades[roll[i + AHEAD]]);
        u32 grade = grades[roll[i]];
        if (grade < 30)
            low++;
        else if (grade < 80)
            middle += grade;
        else
            high ^= i;
    }
    return low + middle + high;
}
KERNEL kernel_a(void)
{
    return tally(0);
}
KERNEL kernel_b(void)
{
    return tally(1);
}
