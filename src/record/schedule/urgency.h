/* How much a program needs another window. It reads no clock: time is what it is told. */
#ifndef LINEFILL_RECORD_SCHEDULE_URGENCY_H
#define LINEFILL_RECORD_SCHEDULE_URGENCY_H

#include <stdbool.h>

enum urgency {
    URGENCY_NONE,
    URGENCY_LOW,    /* its CPU time has doubled since the last, and its data may have grown */
    URGENCY_MEDIUM, /* some of the time goes to code that has had none */
    URGENCY_HIGH,   /* most of the latest does, or a fifth of the recent */
};

/* Samples. The first react within a few rounds, and the second can tell a share of some percent. */
enum { LATEST_SAMPLES = 16, RECENT_SAMPLES = 128 };

/* How many of a program's samples lie in code that no window has run. */
struct uncovered {
    unsigned latest, recent;
};

/* All zeros is that of a program that has had no window. */
struct window_need {
    double cpu_seconds; /* the program's, so far */
    double refresh_cpu_seconds;
    double attempt_seconds, backoff_seconds;
    unsigned retakes;
    unsigned cut_replays; /* in a row */
};

/* The latest window missed a busy thread, and another is to follow at once. */
bool window_needs_retake(const struct window_need *need);

enum urgency window_urgency(const struct window_need *need, struct uncovered uncovered,
                            double now_seconds);

/* The CPU time that its next replay should have. A pause is wasted on one that is cut short. */
double window_replay_seconds(const struct window_need *need);

struct window_outcome {
    bool is_taken;
    bool has_missed_thread;  /* a busy one was not stopped, or was only waiting */
    unsigned wanted, caught; /* uncovered samples before it, and those of them that it ran */
    bool was_out_of_time;
};

/* Whether it ran enough of the code that it was for. */
bool window_was_useful(struct window_outcome outcome);

void window_need_update(struct window_need *need, struct window_outcome outcome,
                        double now_seconds);

#endif
