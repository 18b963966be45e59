/* Reads from 4 to 19 lines at the start of each of 1,024 pages. No branch predictor can know where
 * a loop ends, so the core runs on, and loads lines that the program never reads. */
#include "example.h"

#include <stdint.h>

enum { ROWS = 1024, FEWEST_LINES = 4 };

int main(void)
{
    const volatile char *rows = cold_memory(ROWS * PAGE);
    uint32_t random = 1;
    LINEFILL_BEGIN();
    for (size_t row = 0; row < ROWS; row++) {
        random = random * 1664525 + 1013904223; /* the generator of Numerical Recipes */
        read_every(LINE, rows + row * PAGE, (FEWEST_LINES + (random >> 28)) * LINE);
    }
    LINEFILL_END();
    return 0;
}
