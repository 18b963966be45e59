/* accumulators: sum the kinetic energy of a few bodies. a: in one sum; b: in four. */
#include "../driver.h"

enum { BODIES = 1536, REPS = 30000, SUMS = 4 };
static double *masses, *speeds;

static void prepare(int b)
{
    masses = alloc(BODIES * sizeof *masses);
    speeds = alloc(BODIES * sizeof *speeds);
}
KERNEL kernel_a(void)
{
    double sum = 0;
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < BODIES; i++)
            sum += masses[i] * speeds[i] * speeds[i];
    return (u64)sum;
}
KERNEL kernel_b(void)
{
    double sums[SUMS] = {0};
    for (int r = 0; r < REPS; r++) {
        for (int i = 0; i < BODIES; i += SUMS) {
#pragma GCC unroll 4
            for (int k = 0; k < SUMS; k++)
                sums[k] += masses[i + k] * speeds[i + k] * speeds[i + k];
        }
    }
    return (u64)(sums[0] + sums[1] + sums[2] + sums[3]);
}
