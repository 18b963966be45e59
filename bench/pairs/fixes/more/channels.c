/* pad: mix 48 channels of sound. a: buffers of 8 KiB; b: one line longer. */
#include "../driver.h"

enum { FRAMES = 2048, CHANNELS = 48, PADDING = 16, REPS = 500 };
static int *samples, *mixed;
static volatile int channels = CHANNELS;

static void prepare(int b)
{
    samples = alloc(CHANNELS * (FRAMES + PADDING) * sizeof *samples);
    mixed = alloc(FRAMES * sizeof *mixed);
}
INLINE u64 mix(long pitch, int count)
{
    for (int r = 0; r < REPS; r++) {
        for (int frame = 0; frame < FRAMES; frame++) {
            int sum = r;
            for (int channel = 0; channel < count; channel++)
                sum += samples[channel * pitch + frame] * (channel + 1) >> 6;
            mixed[frame] = sum;
        }
    }
    return mixed[1];
}
KERNEL kernel_a(void)
{
    return mix(FRAMES, channels);
}
KERNEL kernel_b(void)
{
    return mix(FRAMES + PADDING, channels);
}
