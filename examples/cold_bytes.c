/* Reads 16,384 cold lines a byte at a time. Many loads find no data, but each line comes once. */
#include "example.h"

int main(void)
{
    const volatile char *memory = cold_memory(MIB);
    LINEFILL_BEGIN();
    read_every(1, memory, MIB);
    LINEFILL_END();
    return 0;
}
