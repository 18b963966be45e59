/* The stubs through which a binary calls other libraries. No symbol covers them, so each is named
 * by the relocation of the slot that it jumps through. */
#ifndef LINEFILL_SYMBOLS_PLT_H
#define LINEFILL_SYMBOLS_PLT_H

#include "symbols/binary.h"

struct plt_stub {
    uint64_t address;
    uint64_t size;
    uint64_t slot;
    const char *target; /* the symbol that it calls; or NULL */
    uint64_t resolver;  /* with no target, the address of the IFUNC that fills the slot; or 0 */
};

/* An array of struct plt_stub, which the caller unrefs. */
GArray *plt_stubs(const struct binary *binary);

#endif
