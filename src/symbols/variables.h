/* The variables that a binary defines, from the same table as its functions. It reads no DWARF. */
#ifndef LINEFILL_SYMBOLS_VARIABLES_H
#define LINEFILL_SYMBOLS_VARIABLES_H

#include "symbols/binary.h"

struct variable_symbol {
    const char *name; /* as linked; it lasts as long as the binary */
    uint64_t address;
    uint64_t size;
};

/* An array of them by address, which the caller unrefs. Of those that overlap, one is kept. */
GArray *variables_read(struct binary *binary);

/* The one that starts at `address`, or NULL. */
const struct variable_symbol *variables_at(GArray *variables, uint64_t address);

#endif
