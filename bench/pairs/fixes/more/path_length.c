/* accumulators: sum the weights of a path's edges. a: in one sum; b: in four. */
#include "../driver.h"

enum { EDGES = 2400, REPS = 30000 };
static volatile double weights[EDGES];

static void prepare(int b)
{
    for (int i = 0; i < EDGES; i++)
        weights[i] = i % 11;
}
INLINE u64 measure(int ways)
{
    double sums[4] = {0};
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < EDGES; i += ways)
#pragma GCC unroll 4
            for (int j = 0; j < ways; j++)
                sums[j] += weights[i + j];
    return (u64)(sums[0] + sums[1] + sums[2] + sums[3]);
}
KERNEL kernel_a(void)
{
    return measure(1);
}
KERNEL kernel_b(void)
{
    return measure(4);
}
