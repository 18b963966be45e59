/* accumulators: sum the squared deviations of 3,000 numbers. a: in one sum; b: in four. */
#include "../driver.h"

enum { COUNT = 3000, REPS = 20000 };
static volatile float values[COUNT];

static void prepare(int b)
{
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)(i % 3);
}
INLINE u64 deviations(int ways)
{
    u64 total = 0;
    for (int r = 0; r < REPS; r++) {
        float sums[4] = {0};
        for (int i = 0; i < COUNT; i += ways) {
#pragma GCC unroll 4
            for (int j = 0; j < ways; j++) {
                float deviation = values[i + j] - 1;
                sums[j] += deviation * deviation;
            }
        }
        total += (u64)(sums[0] + sums[1] + sums[2] + sums[3]);
    }
    return total;
}
KERNEL kernel_a(void)
{
    return deviations(1);
}
KERNEL kernel_b(void)
{
    return deviations(4);
}
