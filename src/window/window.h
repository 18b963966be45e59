/* A window: what a running program does next, for up to some millions of instructions.
 *
 * The program is paused for a moment, and the pages that it is about to use are read. A copy that
 * is built from those runs under a translator, which writes down its blocks and addresses.
 * docs/windows.md has the whole of it. */
#ifndef LINEFILL_WINDOW_WINDOW_H
#define LINEFILL_WINDOW_WINDOW_H

#include "machine/machine.h"
#include "window/isa/trace.h"

#include <sys/types.h>

/* Of the program itself, over a part of the window. Both are 0 if it was not measured. */
struct window_pace {
    uint64_t instructions;
    double seconds;           /* in user code */
    double readings_per_wrap; /* of the induction variables that gave it, if any did */
};

/* A bound on any pace. A CPU may boost its clock, and fuse instructions. The machine may also
 * be slower than the real CPU, so the bound is at least that of a 6-wide core at 5 GHz. */
static inline double most_instructions_a_second(const struct machine *machine)
{
    return MAX(1.5 * machine->core.width * machine->core.clock_hz, 6 * 5e9);
}

struct window {
    struct window_pace pace;
    struct trace trace;
    GArray *mappings;         /* struct vma */
    GArray *regions;          /* struct region, by address */
    GArray *stacks;           /* likewise, of its threads */
    uint64_t resident_bytes;  /* the program's */
    unsigned working_threads; /* those that neither slept nor spun */
    char *obstacle;           /* what ended it early, as a noun phrase; or NULL */
    /* See induction.h. They are sought only where it has one thread; else this is NULL. */
    GArray *induction_variables;
    pid_t first_thread;
    /* See warm_up.h. */
    size_t warm_up_words;
    GArray *warm_lines;
    double refill_cycles; /* to fetch its scattered, cached data from memory again */
};

struct window *window_new(size_t capacity_words);

/* Gives back the room that its trace has not used. */
void window_trim(struct window *window);
void window_free(struct window *window);

/* Whether the block runs after the warm-up. */
static inline bool window_counts(const struct window *window, const struct trace_block *block)
{
    return block->last_run >= window->warm_up_words;
}

#endif
