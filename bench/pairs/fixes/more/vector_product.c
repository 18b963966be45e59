/* reorder: a vector times a matrix. a: a column at a time; b: a row at a time. */
#include "../driver.h"

enum { ROWS = 3000, COLUMNS = 1901, REPS = 8 };
static double (*matrix)[COLUMNS], weights[ROWS], result[COLUMNS];

static void prepare(int b)
{
    matrix = alloc(ROWS * sizeof *matrix);
    for (int y = 0; y < ROWS; y++)
        matrix[y][y % COLUMNS] = weights[y] = y % 5;
}
INLINE u64 multiply(int by_rows)
{
    for (int r = 0; r < REPS; r++) {
        for (int x = 0; !by_rows && x < COLUMNS; x++)
            for (int y = 0; y < ROWS; y++)
                result[x] += weights[y] * matrix[y][x];
        for (int y = 0; by_rows && y < ROWS; y++)
            for (int x = 0; x < COLUMNS; x++)
                result[x] += weights[y] * matrix[y][x];
    }
    return (u64)result[3];
}
KERNEL kernel_a(void)
{
    return multiply(0);
}
KERNEL kernel_b(void)
{
    return multiply(1);
}
