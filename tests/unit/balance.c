#include "balance.h"

#include <glib.h>
#include <inttypes.h>

static void expect(char **fault, enum metric metric, uint64_t value, const char *how,
                   uint64_t expected)
{
    if (value != expected && !*fault)
        *fault = g_strdup_printf("%s is %" PRIu64 ", but %" PRIu64 " by %s", metric_name(metric),
                                 value, expected, how);
}

static uint64_t sum(const uint64_t *values, unsigned first, unsigned count)
{
    uint64_t total = 0;
    for (unsigned i = first; i < first + count; i++)
        total += values[i];
    return total;
}

static void check_level(char **fault, enum level level, const uint64_t *at)
{
    static const struct {
        enum tally total;
        unsigned first, count;
        const char *how;
    } sums[] = {
        {TALLY_ACCESSES, TALLY_HITS, 3, "hits, merged and misses"},
        {TALLY_MISSES, TALLY_COLD, 4, "kind"},
        {TALLY_ACCESSES, TALLY_ACCESSES_BY, CAUSE_COUNT, "cause"},
        {TALLY_MISSES, TALLY_MISSES_BY, CAUSE_COUNT, "cause"},
        {TALLY_FILLS, TALLY_FILLS_BY, CAUSE_COUNT, "cause"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++)
        expect(fault, level_metric(level, sums[i].total), at[sums[i].total], sums[i].how,
               sum(at, sums[i].first, sums[i].count));
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        uint64_t misses = at[TALLY_MISSES_BY + cause];
        expect(fault, level_metric(level, TALLY_MISSES_BY + cause), misses, "its accesses, at most",
               MIN(misses, at[TALLY_ACCESSES_BY + cause]));
    }
}

static uint64_t sent_down(const uint64_t *at)
{
    return at[TALLY_MISSES] - at[TALLY_CANCELLED] - at[TALLY_UNFETCHED] + at[TALLY_PREFETCHES] +
           at[TALLY_WRITEBACKS] + at[TALLY_CLEANED] + at[TALLY_WRITTEN_THROUGH] +
           at[TALLY_VICTIMS] + at[TALLY_SPLITS] - at[TALLY_BYPASSED];
}

/* A guest's walk of a small page reads two entries, so its reads can only be bounded. */
static uint64_t walk_reads(const struct machine *machine, const uint64_t *values, uint64_t seen)
{
    uint64_t walks = values[METRIC_WALKS];
    return CLAMP(seen, walks, machine->paging.nested ? 2 * walks : walks);
}

static void check_flow(char **fault, const struct machine *machine, const uint64_t *values)
{
    uint64_t sent = 0, bypassed = 0;
    bool has_walked = false;
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        const uint64_t *at = &values[level_metric(level, 0)];
        if (level >= LEVEL_L2 && machine->levels[level].size) {
            if (!has_walked)
                sent += walk_reads(machine, values, at[TALLY_ACCESSES_BY + CAUSE_WALK]);
            expect(fault, level_metric(level, TALLY_ACCESSES), at[TALLY_ACCESSES],
                   "what was sent down", sent);
            has_walked = true;
            sent = 0;
        }
        sent += sent_down(at);
        bypassed += at[TALLY_BYPASSED];
    }
    uint64_t moved = values[METRIC_MEMORY_READS] + values[METRIC_MEMORY_WRITES];
    sent += bypassed;
    expect(fault, METRIC_MEMORY_READS, moved, "what was sent down, with the writes",
           sent + (has_walked ? 0 : walk_reads(machine, values, moved - sent)));
}

char *balance_fault(const struct machine *machine, const uint64_t values[METRIC_COUNT])
{
    char *fault = NULL;
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        check_level(&fault, level, &values[level_metric(level, 0)]);
    check_flow(&fault, machine, values);
    expect(&fault, METRIC_CYCLES, values[METRIC_CYCLES], "compute, branch and stall",
           sum(values, METRIC_STALL_CYCLES, 3));
    expect(&fault, METRIC_STALL_CYCLES, values[METRIC_STALL_CYCLES], "source",
           sum(values, METRIC_STALL_L2, METRIC_STALL_BANDWIDTH - METRIC_STALL_L2 + 1));
    return fault;
}
