#include "diagnosis/common/time_base.h"

#include "diagnosis/common/kernel_costs.h"
#include "diagnosis/common/levels.h"

static const double FAULTS_MATTER = 0.03; /* of the time; as little as a fix must gain */
static const double MOSTLY = 0.5;         /* of the elapsed time, or of the explained samples */

/* The metrics that sum to `cycles`, in the order that they are shown. */
static const struct {
    struct time_part part;
    enum metric metric;
    bool only_if_any;
} PARTS[] = {
    {{"l2", "l2", .is_wait = true}, METRIC_STALL_L2, false},
    {{"l3", "l3", .is_wait = true}, METRIC_STALL_L3, false},
    {{"dram", "dram", .is_wait = true}, METRIC_STALL_MEMORY, false},
    {{"coherence", "other cores", .is_wait = true}, METRIC_STALL_COHERENCE, true},
    {{"walk", "page walks", .is_wait = true}, METRIC_STALL_WALK, false},
    {{"bandwidth", "bandwidth", .is_wait = true}, METRIC_STALL_BANDWIDTH, false},
    {{"compute", "compute", .is_wait = false}, METRIC_COMPUTE_CYCLES, false},
    {{"branch", "mispredicted branches", .is_wait = false}, METRIC_BRANCH_CYCLES, false},
    {{"kernel", "kernel", .is_measured = true}, METRIC_KERNEL_CYCLES, false},
    {{"unsampled", "unsampled", .is_measured = true}, METRIC_UNSAMPLED_CYCLES, true},
    {{"unexplained", "unexplained", .is_measured = true}, METRIC_UNEXPLAINED_CYCLES, true},
};

G_STATIC_ASSERT(G_N_ELEMENTS(PARTS) < MOST_TIME_PARTS);

static void split(struct time_base *time, const struct profile *profile)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PARTS); i++) {
        struct time_part part = PARTS[i].part;
        part.share = time_share(time, (double)profile->total.values[PARTS[i].metric]);
        if (profile_has(profile, PARTS[i].metric) && (time->is_modelled || part.is_measured) &&
            (part.share > 0 || !PARTS[i].only_if_any))
            time->parts[time->part_count++] = part;
    }
}

/* A child is recorded too, so what it waits for is counted there. If it is only waiting for a CPU,
 * the program is not blocked. */
static double blocked_seconds(const struct profile *profile)
{
    double seconds = profile->facts.time.blocked;
    for (guint i = 0; i < profile->system_calls->len; i++) {
        const struct system_call *call = profile->system_calls->pdata[i];
        if (call_waits_for_child(call->name))
            seconds -= nanoseconds_in_seconds((double)call->blocked_ns);
    }
    return MAX(seconds, 0);
}

/* Threads that run at once hide one another's waits, and a thread that is only idle while others
 * work adds nothing. */
static void find_idle_time(struct time_apart *apart, const struct profile *profile)
{
    const struct time_facts *seconds = &profile->facts.time;
    if (seconds->elapsed <= 0)
        return;
    apart->idle_share = MAX(1 - (seconds->user + seconds->kernel) / seconds->elapsed, 0);
    apart->idle_share = MIN(apart->idle_share, blocked_seconds(profile) / seconds->elapsed);
    apart->mostly_waits = apart->idle_share >= MOSTLY;
}

static struct time_apart apart_from(const struct time_base *time, const struct profile *profile)
{
    const struct run_facts *facts = &profile->facts;
    double faults = time_share(time, (double)profile->total.values[METRIC_PAGE_FAULT_CYCLES]);
    double all = facts->measured_seconds > 0 ? facts->measured_seconds + facts->kernel.seconds : 0;
    struct time_apart apart = {.fault_share = faults >= FAULTS_MATTER ? faults : 0};
    if (profile_measures_time(profile))
        find_idle_time(&apart, profile);
    else
        apart.kernel_share = ratio(facts->kernel.seconds, all);
    return apart;
}

static double measured_rate(const struct profile *profile, double in_windows)
{
    double share = profile->facts.windows.rate_measured;
    if (share == 0 || share < MOSTLY * in_windows)
        return 0;
    struct cost ran = {0};
    for (guint i = 0; i < profile->instructions->len; i++) {
        const struct instruction *instruction = profile->instructions->pdata[i];
        if (cost_value(instruction->cost, METRIC_INSTRUCTIONS))
            cost_add_packed(&ran, instruction->cost);
    }
    return ratio(ran.values[METRIC_INSTRUCTIONS], cost_user_cycles(&ran));
}

struct time_base time_base_of(const struct profile *profile)
{
    const uint64_t *total = profile->total.values;
    struct time_base time = {.metric = profile_time_metric(profile),
                             .cycles = (double)total[METRIC_CYCLES],
                             .in_windows = profile_explained_share(profile)};
    time.measured_rate = measured_rate(profile, time.in_windows);
    time.whole = (double)total[time.metric];
    time.explained = time_share(&time, (double)cost_modelled_cycles(&profile->total));
    time.kernel = time_share(&time, (double)total[METRIC_KERNEL_CYCLES]);
    time.unsampled = time_share(&time, (double)total[METRIC_UNSAMPLED_CYCLES]);
    time.unexplained = time_share(&time, (double)total[METRIC_UNEXPLAINED_CYCLES]);
    time.waiting = time_share(&time, (double)total[METRIC_STALL_CYCLES]);
    time.is_measured = profile_measures_time(profile) || time.metric == METRIC_SAMPLES;
    time.is_modelled = time.explained > 0;
    time.has_samples_beside = profile->facts.recorded && !time.is_measured;
    time.apart = apart_from(&time, profile);
    if (time.cycles > 0)
        split(&time, profile);
    return time;
}

double time_share(const struct time_base *time, double cycles)
{
    return ratio(cycles, time->cycles);
}
