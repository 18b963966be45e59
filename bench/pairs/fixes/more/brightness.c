/* reorder: count the bright pixels of a photograph. a: by columns; b: by rows. */
#include "../driver.h"

enum { WIDTH = 5003, HEIGHT = 3400, REPS = 2 };
static uint16_t (*pixels)[WIDTH];

static void prepare(int b)
{
    pixels = alloc(HEIGHT * sizeof *pixels);
}
INLINE u64 count_bright(int by_rows)
{
    u64 count = 0;
    for (int limit = 0; limit < REPS; limit++)
        for (int outer = 0; outer < (by_rows ? HEIGHT : WIDTH); outer++)
            for (int inner = 0; inner < (by_rows ? WIDTH : HEIGHT); inner++)
                count += (by_rows ? pixels[outer][inner] : pixels[inner][outer]) >= limit;
    return count;
}
KERNEL kernel_a(void)
{
    return count_bright(0);
}
KERNEL kernel_b(void)
{
    return count_bright(1);
}
