/* The kernel counts a process's page faults, and its reads and writes. Where a window has many of
 * those, such a count serves as an induction variable. */
#ifndef LINEFILL_WINDOW_KERNEL_COUNTS_H
#define LINEFILL_WINDOW_KERNEL_COUNTS_H

#include "window/copy/replay.h"
#include "window/footprint.h"

/* The reads and writes that a lone thread has replayed. All zeros is none. */
struct replayed_transfers {
    unsigned count;
    uint64_t first_instructions, last_instructions; /* that came before the first, and the last */
};

/* After each of its turns. */
void replayed_transfers_note(struct replayed_transfers *transfers,
                             const struct replayed_thread *thread);

/* To an array of struct induction_variable, after a replay of one thread. */
void kernel_counts_add(GArray *variables, const struct window_replay *replay,
                       const struct footprint *footprint,
                       const struct replayed_transfers *transfers);

#endif
