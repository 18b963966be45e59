/* reorder: transpose an image with rows of 16,000 bytes. a: a row at a time; b: in tiles. */
#include "driver.h"

enum { SIDE = 4000, TILE = 32, REPS = 3 };
static u32 *from, *to;

static void prepare(int b)
{
    from = alloc(sizeof *from * SIDE * SIDE);
    to = alloc(sizeof *to * SIDE * SIDE);
}
INLINE u64 transpose(long tile)
{
    for (int r = 0; r < REPS; r++)
        for (long top = 0; top < SIDE; top += tile)
            for (long left = 0; left < SIDE; left += tile)
                for (long y = top; y < top + tile; y++)
                    for (long x = left; x < left + tile; x++)
                        to[y * SIDE + x] = from[x * SIDE + y];
    return to[1];
}
KERNEL kernel_a(void)
{
    return transpose(SIDE);
}
KERNEL kernel_b(void)
{
    return transpose(TILE);
}
