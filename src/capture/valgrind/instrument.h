/* Makes each superblock write its own STREAM_RUN: one store for each address, no helper call, and
 * one check for room. */
#ifndef LINEFILL_VALGRIND_INSTRUMENT_H
#define LINEFILL_VALGRIND_INSTRUMENT_H

#include "guest.h"

IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                 const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                 IRType host_word);

#endif
