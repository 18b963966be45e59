/* The whole of a profile's time, and what it went on. Every share of the time, in every format,
 * and every speed-up of the run is of this whole. */
#ifndef LINEFILL_DIAGNOSIS_COMMON_TIME_BASE_H
#define LINEFILL_DIAGNOSIS_COMMON_TIME_BASE_H

#include "profile/profile.h"

struct time_part {
    const char *key;  /* for scripts: "dram" */
    const char *name; /* for people: "other cores" */
    bool is_wait;     /* for memory */
    bool is_measured;
    double share;
};

enum { MOST_TIME_PARTS = 16 };

/* Time that is known, but is no part of the whole. */
struct time_apart {
    double fault_share;  /* modelled page faults, over the whole; 0 if too little to matter */
    double kernel_share; /* of all CPU time, where the whole is only samples; 0 if unknown */
    double idle_share;   /* of the elapsed time, at the least: no thread was on a CPU */
    bool mostly_waits;   /* that is most of it, and its threads were blocked */
};

struct time_base {
    enum metric metric; /* that a row's time is counted in */
    double whole;       /* in that metric */
    double cycles;      /* the same whole in cycles; 0 if it is not known in those */

    bool is_measured;        /* the whole comes from samples */
    bool is_modelled;        /* the model says what some of it went on */
    bool has_samples_beside; /* the whole is modelled, and another run's samples stand beside it */

    /* Shares. The first four sum to 1. */
    double explained; /* the model accounts for it */
    double kernel, unsampled, unexplained;
    double waiting; /* for memory */

    /* Of the code that windows ran. */
    double in_windows;    /* its share of the samples; 1 if it is all modelled */
    double measured_rate; /* instructions a cycle; 0 if not measured */
    unsigned part_count;
    struct time_part parts[MOST_TIME_PARTS]; /* their shares sum to 1 */
    struct time_apart apart;
};

struct time_base time_base_of(const struct profile *profile);

/* The share of the whole that so many cycles are. */
double time_share(const struct time_base *time, double cycles);

#endif
