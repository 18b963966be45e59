/* The perf_event system call, and what its refusals mean. */
#ifndef LINEFILL_COUNTERS_PMU_PERF_H
#define LINEFILL_COUNTERS_PMU_PERF_H

#include "counters/pmu/reading.h"

#include <sys/types.h>

struct perf_event_attr;

/* What to count. */
struct encoding {
    uint32_t type;
    uint64_t config, config1, config2;
    bool user, kernel;
};

struct raw_count {
    uint64_t count, enabled_ns, running_ns;
};

enum {
    OPEN_PINNED = 1,  /* keeps its counter, or goes without */
    OPEN_AT_EXEC = 2, /* starts at the process's next exec, and follows its threads and children */
    OPEN_STOPPED = 4,
};

enum { PERF_SELF = 0, PERF_ANY = -1 };

/* These return a descriptor that children do not inherit, or minus the errno. */
int perf_open_attr(struct perf_event_attr *attr, pid_t pid, int cpu);
int perf_open_in_group(struct perf_event_attr *attr, pid_t pid, int cpu, int leader);
int perf_open(const struct encoding *encoding, pid_t pid, int cpu, unsigned flags);

void perf_start(int fd);

/* False for a pinned event that has lost its counter. */
bool perf_read(int fd, struct raw_count *raw);

/* False if `cause` says nothing about the event, as when descriptors run out. */
bool perf_refusal_state(int cause, enum state *state);

/* An event on every CPU takes more descriptors than the usual soft limit. Call it after forking. */
void perf_raise_file_limit(void);

#endif
