/* Scans 4 MiB, and then reads a table of 2,048 lines that was in L2 before the scan. With the
 * argument "marked", the scanned memory is cached in L1 only. */
#include "example.h"

enum { TABLE = 128 * KIB, SCANNED = 4 * MIB };

int main(int argc, char **argv)
{
    const volatile char *table = cold_memory(TABLE), *scanned = cold_memory(SCANNED);
    if (argc > 1 && strcmp(argv[1], "marked") == 0)
        LINEFILL_L1_ONLY(scanned, SCANNED);
    read_every(LINE, table, TABLE);
    LINEFILL_BEGIN();
    read_every(LINE, scanned, SCANNED);
    read_every(LINE, table, TABLE);
    LINEFILL_END();
    return 0;
}
