/* Finds out what a window needs, by running a copy at full speed while the program is paused.
 *
 * Each page that the copy faults on goes into the snapshot. At a system call whose result matters,
 * the program's own thread catches up and makes it, and the copy gets the same. It ends when
 * nothing new turns up, or the time is over. */
#ifndef LINEFILL_WINDOW_COPY_SCOUT_H
#define LINEFILL_WINDOW_COPY_SCOUT_H

#include "window/copy/copy.h"
#include "window/tracee/hold.h"

enum { SCOUT_TICK_US = 200 }; /* for its copy: a thread's turn, and how late it sees a deadline */

/* With the snapshot, all that it takes to run a thread's part of the window again. */
struct thread_start {
    uint32_t number; /* stands for it in the trace */
    pid_t tid;
    struct copy_thread state;
    uint64_t clock_ticks;
    GPtrArray *calls; /* see calls.h */
};

/* An array of them, which the caller unrefs. */
GArray *thread_starts_new(void);

struct paused_thread {
    struct held *held;
    uint32_t number;
};

struct scouting {
    struct copy *copy;
    GPtrArray *hold;
    int64_t deadline_us; /* moves on by the time that a lone thread runs, or waits in its calls */
    GArray *starts;      /* gets each thread's */
    char *obstacle;      /* gets what first ended a thread, as a noun phrase; the caller frees it */
};

void scout_run(struct scouting *scouting, const struct paused_thread *threads, unsigned count);

#endif
