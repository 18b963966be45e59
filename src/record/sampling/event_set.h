/* The perf events of a recording, and the rings into which they write: one for each CPU.
 *
 * An event follows either the program's threads or a whole CPU. A timer that follows a thread is
 * set again at each of its context switches, which in a guest takes a quarter of a busy database's
 * throughput. One on a CPU costs nothing then, and also sees short-lived and set-user-ID processes.
 * But it takes privilege and interrupts other programs too, whose records have to be dropped. */
#ifndef LINEFILL_RECORD_SAMPLING_EVENT_SET_H
#define LINEFILL_RECORD_SAMPLING_EVENT_SET_H

#include "counters/pmu/ring.h"
#include "record/sampling/sampler.h"

struct event_set {
    bool follows_cpus;
    GArray *pids;     /* that it was opened for, the program first */
    GArray *rings;    /* struct ring */
    int64_t round_us; /* between readings of the rings */
    size_t ring_bytes;
    bool has_small_rings; /* for want of memory that this user may lock */
    /* The rest is private. */
    GArray *tids;
    GHashTable *ring_of; /* from a CPU to its ring's descriptor, plus 1 */
    GArray *descriptors; /* but for the rings' own */
    GArray *timers, *counters;
    bool starts_at_exec;
};

/* It follows CPUs only if it `may`, and the program could keep a good part of them busy. Otherwise
 * it follows the program's threads and descendants, and those that they start. */
struct event_set *event_set_new(const struct sampled_program *program, bool may_follow_cpus);
void event_set_free(struct event_set *set);

/* One that is pinned only counts. */
bool event_set_add(struct event_set *set, struct perf_event_attr attr, int cpu, GError **error);

/* The sum of those that only count; 0 if one of them has lost its counter. */
uint64_t event_set_count(const struct event_set *set);

/* Turns the timers off or on, in every thread. */
void event_set_run_timers(const struct event_set *set, bool are_running);

#endif
