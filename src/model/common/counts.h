/* One thread's raw figures: what the hierarchy counted, exactly, and what the core saw in the
 * batches that it timed, each weighted by the number of batches that it stands for. estimate.h
 * makes a ledger of them. All zeros is an empty one.
 *
 * An access that hits the first level is counted nowhere: it follows from its block's runs. */
#ifndef LINEFILL_MODEL_COMMON_COUNTS_H
#define LINEFILL_MODEL_COMMON_COUNTS_H

#include "base/containers/int_map.h"
#include "base/containers/sparse_array.h"
#include "ledger/uncertainty.h"
#include "model/common/ticks.h"

/* After the metrics, a row counts the accesses of each cause whose guard was false. */
enum { COUNTER_SKIPPED = METRIC_COUNT, COUNTERS = COUNTER_SKIPPED + CAUSE_COUNT + 1 };

/* Untimed batches that train the branch predictor before each timed one. */
enum { WARMING_BATCHES = 8 };

/* Of a sampled figure and of what it is scaled by, in each group of batches. */
struct replicates {
    double figure[REPLICATES];
    double base[REPLICATES];
};

/* What the core saw at a site that waited for memory. In ticks. */
struct waits {
    double stall[STALL_KINDS];
    double in_flight;
    double
        own_stall; /* the part of `stall` at accesses that went past the first level themselves */
    double unsampled_stall; /* the part of `stall` in batches that stand for no other */
    double miss_latency;
    uint32_t events;
    double merged[LEVEL_COUNT];
    double late[LEVEL_COUNT];
    struct replicates replicates;
};

/* A site that has done more than hit. Most such do so a few times, so a counter is a byte, and its
 * carries go to a table. */
struct row {
    uint32_t site;
    /* Cycles that its misses would cost, one at a time. It is known for the whole run, and so
     * scales the stall seen in the sample. */
    uint64_t miss_latency[STALL_KINDS];
    struct waits *waits;
    struct byte low[COUNTERS];
    uint8_t has_carried[(COUNTERS + 7) / 8]; /* a bit for each */
};

/* What the core saw of a block. */
struct block_timing {
    double runs;
    uint64_t samples;   /* its timed runs, unweighted */
    double mispredicts; /* of the branch that ends it */
    double mispredict_variance;
    double branch_ticks;
    struct replicates replicates;
};

/* What a miss that L2 or the second TLB serves adds to, in its own first level unless it says
 * otherwise. In a large program a row is seldom in the host's cache, so the fast path keeps these
 * in a dense array. */
enum frequent_count {
    FREQUENT_SPLITS, /* further accesses, for one that spans lines */
    FREQUENT_MISSES,
    FREQUENT_FILLS,
    FREQUENT_EVICTIONS,
    FREQUENT_WRITEBACKS,
    FREQUENT_L2_ACCESSES,
    FREQUENT_L2_WRITEBACKS, /* that arrive there */
    FREQUENT_DTLB_MISSES,
    FREQUENT_STLB_WAITS, /* each is the second TLB's latency */
    FREQUENT_L2_WAITS,   /* each is L2's latency */
    FREQUENT_COUNTS
};

struct frequent_counts {
    struct byte low[FREQUENT_COUNTS];
};

struct counts {
    uint32_t thread;
    uint64_t *runs; /* by block */
    uint32_t run_room;
    uint32_t access_room;
    struct frequent_counts *frequent;  /* by access */
    struct sparse_array block_timings; /* by block */
    struct sparse_array compute;       /* double ticks, by site */
    struct sparse_array rows;          /* pointers, by site */
    struct int_map carries;
};

void counts_clear(struct counts *counts);

void counts_grow_runs(struct counts *counts, uint32_t blocks);

/* With room for `blocks`. */
static inline uint64_t *counts_runs(struct counts *counts, uint32_t blocks)
{
    if (UNLIKELY(blocks > counts->run_room))
        counts_grow_runs(counts, blocks);
    return counts->runs;
}

void counts_grow_accesses(struct counts *counts, uint32_t accesses);

static inline void counts_reserve_accesses(struct counts *counts, uint32_t accesses)
{
    if (UNLIKELY(accesses > counts->access_room))
        counts_grow_accesses(counts, accesses);
}

struct row *counts_add_row(struct counts *counts, uint32_t site);

static inline struct row *counts_find_row(const struct counts *counts, uint32_t site)
{
    struct row **row = SPARSE_FIND(&counts->rows, struct row *, site);
    return row ? *row : NULL;
}

static inline struct row *counts_row(struct counts *counts, uint32_t site)
{
    struct row *row = counts_find_row(counts, site);
    return LIKELY(row) ? row : counts_add_row(counts, site);
}

struct waits *counts_waits(struct counts *counts, uint32_t site);

void counts_carry(struct counts *counts, struct row *row, unsigned counter, uint64_t amount);

static inline void counts_add(struct counts *counts, struct row *row, size_t counter)
{
    if (UNLIKELY(++row->low[counter].value == 0))
        counts_carry(counts, row, counter, UINT8_MAX + 1);
}

void counts_add_many(struct counts *counts, struct row *row, unsigned counter, uint64_t amount);

uint64_t counts_carried(const struct counts *counts, const struct row *row, unsigned counter);

static inline uint64_t counts_value(const struct counts *counts, const struct row *row,
                                    unsigned counter)
{
    bool has_carried = row->has_carried[counter / 8] >> counter % 8 & 1;
    return row->low[counter].value + (has_carried ? counts_carried(counts, row, counter) : 0);
}

/* The first counter from `counter` on that is not 0, or COUNTERS. */
unsigned counts_next(const struct row *row, unsigned counter);

#endif
