/* What happens as the program runs: each thread gathers its runs, and hands them over in turns. */
#ifndef LINEFILL_QEMU_RUNS_H
#define LINEFILL_QEMU_RUNS_H

#include "api.h"
#include "stream/block.h"

/* A block that the stream knows. */
struct known_block {
    uint64_t address;
    uint64_t following; /* the address after it */
    uint64_t header;    /* of its runs */
    /* If it ends in a conditional call or return, the header for when that is not taken; or 0. */
    uint64_t untaken_header;
    unsigned access_count;
    enum block_ending ending;
    bool is_thumb;
};

/* The context is a known_block. */
qemu_on_instruction runs_on_block;

/* The context counts the block's accesses before this instruction's. */
qemu_on_access runs_on_access;
qemu_on_access runs_on_load_and_store;

/* For the load that comes before a marker of linefill.h, which must end its block. */
qemu_on_access runs_on_marker;

/* The calling thread's, or NULL. */
const struct known_block *runs_latest_block(void);

/* Between blocks: hands over what the calling thread has gathered. */
void runs_flush(unsigned cpu);

/* When it ends. */
void runs_release(unsigned cpu);

#endif
