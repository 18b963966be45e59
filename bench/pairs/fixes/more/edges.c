/* pad: count the changes down an image's columns. a: rows of 2 KiB; b: one line longer. */
#include "../driver.h"

enum { WIDTH = 1024, HEIGHT = 300, PADDING = 32, REPS = 150 };
static uint16_t *pixels;

static void prepare(int b)
{
    pixels = alloc(HEIGHT * (WIDTH + PADDING) * sizeof *pixels);
}
INLINE u64 count_edges(int pitch)
{
    u64 count = 0;
    for (int r = 0; r < REPS; r++) {
        for (int x = 0; x < WIDTH; x++) {
            int above = r;
            for (int y = 0; y < HEIGHT; y++) {
                count += pixels[y * pitch + x] != above;
                above = pixels[y * pitch + x];
            }
        }
    }
    return count;
}
KERNEL kernel_a(void)
{
    return count_edges(WIDTH);
}
KERNEL kernel_b(void)
{
    return count_edges(WIDTH + PADDING);
}
