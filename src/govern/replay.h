/* Runs the governor's policy in a closed loop over a table. The policy sees a saturated CPU and
 * the counts of the frequency that it chose, with noise: never watts, and never another row. */
#ifndef LINEFILL_GOVERN_REPLAY_H
#define LINEFILL_GOVERN_REPLAY_H

#include "govern/table.h"

enum { REPLAY_PERIODS = 1000 }; /* for each workload */

struct replay_options {
    double budget;         /* a share, up to 1 */
    double noise;          /* each count is off by up to this share, uniformly */
    unsigned switch_every; /* periods; 0 gives each workload a fresh policy of its own */
    uint32_t seed;
};

/* Against the same work at the top frequency. */
struct outcome {
    double slowdown;
    double saving; /* share of the energy */
    double nanojoules_per_instruction;
};

struct replay_row {
    const struct workload *workload;
    unsigned periods[POLICY_MAX_STEPS];
    unsigned reasons[POLICY_REASON_COUNT];
    /* The most periods that it took, after a switch to this workload, to reach a step that fits. */
    unsigned recovery_periods;
    unsigned best_step; /* the fixed frequency of least energy within the budget */
    struct outcome linefill, ondemand, best_fixed;
};

struct replay {
    struct replay_options options;
    /* Of all the work that the policy got done. */
    struct outcome linefill, ondemand, best_fixed;
    unsigned within_budget; /* rows */
    unsigned recovery_periods;
    unsigned count;
    struct replay_row rows[];
};

/* Borrows `workloads`; free the result with g_free. To switch between workloads, they must have
 * the same frequencies. */
struct replay *replay_run(const GPtrArray *workloads, const struct replay_options *options,
                          GError **error);

#endif
