/* Measures linefill's own CPU time, and whether that is taken from the program. */
#ifndef LINEFILL_RECORD_SCHEDULE_LOAD_H
#define LINEFILL_RECORD_SCHEDULE_LOAD_H

#include "window/proc/proc.h"

/* All zeros is a new one. */
struct load {
    double crowding;              /* the share of the latest rounds in which no CPU was spare */
    double queueing;              /* and in which threads stood in line for every CPU */
    bool was_crowded, was_queued; /* in the round before */
    double cpu_seconds;
    struct proc_watch watch;
    unsigned rounds, online_cpus, allowed_cpus;
};

/* Once a round. `busy` is a busy thread of the program, and `own_threads` of linefill's are
 * running. Returns the CPU time that linefill and its copies have taken since the last call. */
double load_measure(struct load *load, pid_t busy, unsigned own_threads, double elapsed_seconds);

/* See struct budget. */
double load_cpu_price(const struct load *load);

#endif
