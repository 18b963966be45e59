/* reorder: let a plate cool. a: by columns; b: by rows. */
#include "../driver.h"

enum { ROWS = 2700, COLUMNS = 3301, STEPS = 3 };
static double (*plate)[COLUMNS];

static void prepare(int b)
{
    plate = alloc(ROWS * sizeof *plate);
}
INLINE u64 cool(int by_rows)
{
    for (int step = 0; step < STEPS; step++) {
        for (long outer = 0; outer < (by_rows ? ROWS : COLUMNS); outer++) {
            for (long inner = 0; inner < (by_rows ? COLUMNS : ROWS); inner++) {
                double *cell = by_rows ? &plate[outer][inner] : &plate[inner][outer];
                *cell = *cell * 0.9 + step;
            }
        }
    }
    return (u64)plate[1][1];
}
KERNEL kernel_a(void)
{
    return cool(0);
}
KERNEL kernel_b(void)
{
    return cool(1);
}
