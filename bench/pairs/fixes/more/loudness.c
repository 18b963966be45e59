/* accumulators: sum the magnitudes of a short signal. a: in one sum; b: in four. */
#include "../driver.h"

enum { SAMPLES = 4096, REPS = 12000, SUMS = 4 };
static float *signal;

static void prepare(int b)
{
    signal = alloc(SAMPLES * sizeof *signal);
    for (int i = 0; i < SAMPLES; i++)
        signal[i] = (float)(i % 19 - 9);
}
KERNEL kernel_a(void)
{
    double sum = 0;
    for (int r = 0; r < REPS; r++)
        for (int i = 0; i < SAMPLES; i++)
            sum += __builtin_fabsf(signal[i]);
    return (u64)sum;
}
KERNEL kernel_b(void)
{
    double first = 0, second = 0, third = 0, fourth = 0;
    for (int r = 0; r < REPS; r++) {
        for (int i = 0; i < SAMPLES; i += SUMS) {
            first += __builtin_fabsf(signal[i]);
            second += __builtin_fabsf(signal[i + 1]);
            third += __builtin_fabsf(signal[i + 2]);
            fourth += __builtin_fabsf(signal[i + 3]);
        }
    }
    return (u64)(first + second + third + fourth);
}
