/* pad: find each bin's peak over many spectra. a: rows of 8 KiB; b: a line longer. */
#include "../driver.h"

enum { SPECTRA = 600, BINS = 2048, REPS = 20 };
static u32 *power;
static long pitch;

static void prepare(int b)
{
    pitch = BINS + (b ? 16 : 0);
    power = alloc(SPECTRA * pitch * sizeof *power);
}
INLINE u64 peaks(void)
{
    u64 sum = 0;
    for (u32 r = 0; r < REPS; r++) {
        for (long bin = 0; bin < BINS; bin++) {
            u32 peak = r;
            for (const u32 *at = power + bin; at < power + SPECTRA * pitch; at += pitch)
                peak = *at > peak ? *at : peak;
            sum += peak;
        }
    }
    return sum;
}
KERNEL kernel_a(void)
{
    return peaks();
}
KERNEL kernel_b(void)
{
    return peaks();
}
