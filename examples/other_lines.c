/* Reads every other one of 16,384 cold lines. A next-line prefetcher brings the rest in vain. */
#include "example.h"

int main(void)
{
    const volatile char *memory = cold_memory(MIB);
    LINEFILL_BEGIN();
    read_every(2 * LINE, memory, MIB);
    LINEFILL_END();
    return 0;
}
