#include "record/estimate/scaling.h"

static uint64_t scaled(uint64_t value, double factor)
{
    return value ? (uint64_t)((double)value * factor + 0.5) : 0;
}

static uint64_t sum_causes(const uint64_t *by_cause)
{
    uint64_t sum = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        sum += by_cause[cause];
    return sum;
}

static uint64_t take(uint64_t *left, uint64_t wanted)
{
    wanted = MIN(wanted, *left);
    *left -= wanted;
    return wanted;
}

/* Rounding may have parted the totals from their parts. */
static void rebalance(uint64_t *tallies)
{
    tallies[TALLY_ACCESSES] = sum_causes(tallies + TALLY_ACCESSES_BY);
    tallies[TALLY_MISSES] = sum_causes(tallies + TALLY_MISSES_BY);
    tallies[TALLY_FILLS] = sum_causes(tallies + TALLY_FILLS_BY);
    tallies[TALLY_HITS] = tallies[TALLY_ACCESSES] - tallies[TALLY_MISSES];
    tallies[TALLY_MERGED] = take(&tallies[TALLY_HITS], tallies[TALLY_MERGED]);
    tallies[TALLY_COLD] = 0;
    tallies[TALLY_CAPACITY] = tallies[TALLY_MISSES];
    tallies[TALLY_COHERENCE] = take(&tallies[TALLY_CAPACITY], tallies[TALLY_COHERENCE]);
    tallies[TALLY_CONFLICT] = take(&tallies[TALLY_CAPACITY], tallies[TALLY_CONFLICT]);
}

void cost_scale_counts(struct cost *cost, double factor)
{
    uint64_t *values = cost->values;
    for (enum metric metric = cost_next(cost, 0); metric < METRIC_COUNT;
         metric = cost_next(cost, metric + 1))
        if (metric < METRIC_CYCLES || metric > METRIC_IN_FLIGHT_CYCLES)
            values[metric] = scaled(values[metric], factor);
    values[METRIC_ZERO_PAGE_READS] = values[METRIC_FIRST_WRITES] =
        values[METRIC_PAGE_FAULT_CYCLES] = 0;
    values[METRIC_INSTRUCTIONS] = MAX(values[METRIC_INSTRUCTIONS], 1); /* it did run */
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        rebalance(&values[level_metric(level, 0)]);
}

void cost_scale_time(struct cost *cost, double factor)
{
    uint64_t *values = cost->values;
    values[METRIC_STALL_CYCLES] = 0;
    for (enum metric metric = METRIC_STALL_L2; metric <= METRIC_STALL_BANDWIDTH; metric++)
        values[METRIC_STALL_CYCLES] += values[metric] = scaled(values[metric], factor);
    values[METRIC_IN_FLIGHT_CYCLES] = scaled(values[METRIC_IN_FLIGHT_CYCLES], factor);
    values[METRIC_COMPUTE_CYCLES] = scaled(values[METRIC_COMPUTE_CYCLES], factor);
    values[METRIC_BRANCH_CYCLES] = scaled(values[METRIC_BRANCH_CYCLES], factor);
    values[METRIC_CYCLES] =
        values[METRIC_STALL_CYCLES] + values[METRIC_COMPUTE_CYCLES] + values[METRIC_BRANCH_CYCLES];
}

void access_samples_scale(struct access_samples *seen, double factor)
{
    double *weighted[] = {&seen->accesses, &seen->misses,    &seen->from_memory, &seen->stall,
                          &seen->strided,  &seen->dependent, &seen->lines,       &seen->line_use};
    for (size_t i = 0; i < G_N_ELEMENTS(weighted); i++)
        *weighted[i] *= factor;
}
