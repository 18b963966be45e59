/* Reads one line between all the reads of a long scan. Its hits in L1 never reach L2, so L2 takes
 * it for unused and evicts it. An inclusive L2 has to take it out of L1 as well. */
#include "example.h"

enum { SCANNED = 4 * MIB };

int main(void)
{
    const volatile char *hot = cold_memory(PAGE), *scanned = cold_memory(SCANNED);
    LINEFILL_BEGIN();
    for (size_t at = 0; at < SCANNED; at += LINE) {
        (void)*hot;
        (void)scanned[at];
    }
    LINEFILL_END();
    return 0;
}
