/* A table of measurements: what each workload does in a second at each frequency. */
#ifndef LINEFILL_GOVERN_TABLE_H
#define LINEFILL_GOVERN_TABLE_H

#include "kernel/policy.h"

#include <glib.h>
#include <stdint.h>

enum {
    TABLE_MAX_MIB = 64,
    TABLE_MAX_WORKLOADS = 10000,
};

struct measurement {
    uint32_t khz;
    double cycles, instructions, misses; /* per second */
    double watts;
};

struct workload {
    char *name;
    unsigned steps;
    struct measurement at[POLICY_MAX_STEPS]; /* by ascending frequency */
};

/* The file's workloads, at least one, in the order of their first rows. The array owns them.
 * The columns are workload, mhz, cycles, instructions, misses and watts; others are ignored. */
GPtrArray *table_read(const char *path, GError **error);

#endif
