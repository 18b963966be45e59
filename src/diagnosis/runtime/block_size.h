/* The size of the blocks that a program allocates, where its code gives that as a constant, as
 * `new` and `malloc(sizeof ...)` do. A recording sees no arguments, so it has no other way. */
#ifndef LINEFILL_DIAGNOSIS_RUNTIME_BLOCK_SIZE_H
#define LINEFILL_DIAGNOSIS_RUNTIME_BLOCK_SIZE_H

#include "profile/profile.h"

struct sized_blocks {
    const struct instruction *line; /* the user's call that leads to them */
    uint64_t count, bytes;          /* of each */
};

/* Those of the call that allocates most. All zeros if there is none, and for all but x86-64. */
struct sized_blocks commonest_sized_blocks(const struct profile *profile);

#endif
