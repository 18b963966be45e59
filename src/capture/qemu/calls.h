/* A plugin sees no registers, so the stack pointers in the stream are made up from a thread's calls
 * and returns. All zeros is a thread that has made none. */
#ifndef LINEFILL_QEMU_CALLS_H
#define LINEFILL_QEMU_CALLS_H

#include <stddef.h>
#include <stdint.h>

struct calls {
    uint64_t *returns; /* where each open call will return to */
    size_t depth, room;
};

/* Both give the callee's first stack pointer. */
uint64_t calls_enter(struct calls *calls, uint64_t return_address);
uint64_t calls_return(struct calls *calls, uint64_t target);

void calls_clear(struct calls *calls);

#endif
