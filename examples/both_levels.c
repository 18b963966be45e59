/* Goes round 288 KiB, which is the sum of the levels of two-level.ini, and more than either. */
#include "example.h"

enum { BYTES = (32 + 256) * KIB, ROUNDS = 10 };

int main(void)
{
    const volatile char *memory = cold_memory(BYTES);
    LINEFILL_BEGIN();
    for (int round = 0; round < ROUNDS; round++)
        read_every(LINE, memory, BYTES);
    LINEFILL_END();
    return 0;
}
