/* Tells the model what is mapped where, and keeps the allocators that it finds there. */
#ifndef LINEFILL_VALGRIND_MAPPINGS_H
#define LINEFILL_VALGRIND_MAPPINGS_H

#include "guest.h"
#include "stream/format.h"

void mappings_track(void);

/* Valgrind's events do not say whether a mapping is shared: this is told before each mmap. */
void mappings_expect(Bool shared);

Bool mappings_allocator_at(Addr address, enum allocator *allocator);

#endif
