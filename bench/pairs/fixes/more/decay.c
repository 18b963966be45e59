/* pad: carry a decaying value down each column. a: rows of 4 KiB; b: one line longer. */
#include "../driver.h"

enum { COLUMNS = 512, ROWS = 160, PADDING = 8, REPS = 250 };
static u64 *cells;

static void prepare(int b)
{
    cells = alloc(ROWS * (COLUMNS + PADDING) * sizeof *cells);
}
INLINE u64 fade(int pitch)
{
    for (u64 r = 0; r < REPS; r++) {
        for (int x = 0; x < COLUMNS; x++) {
            u64 carried = r;
            for (int y = 0; y < ROWS; y++)
                cells[y * pitch + x] = carried = (carried * 3 >> 2) + cells[y * pitch + x] % 8;
        }
    }
    return cells[pitch];
}
KERNEL kernel_a(void)
{
    return fade(COLUMNS);
}
KERNEL kernel_b(void)
{
    return fade(COLUMNS + PADDING);
}
