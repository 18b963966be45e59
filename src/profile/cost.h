/* The ledger of one place, in two forms: a plain one for sums, and a packed one for keeping, since
 * a large program has 300,000 places and most of their metrics are 0. */
#ifndef LINEFILL_PROFILE_COST_H
#define LINEFILL_PROFILE_COST_H

#include "base/containers/pool.h"
#include "ledger/record.h"

struct cost {
    uint64_t values[METRIC_COUNT];
    struct uncertainty uncertainty;
};

/* NULL is a cost of nothing. */
struct packed_cost {
    /* These three are in `bytes` too, but are asked of every instruction in a profile. */
    uint64_t cycles, stall_cycles;
    bool touches_data; /* it has loads or stores */
    bool is_pooled;
    uint16_t size;
    uint8_t bytes[]; /* pairs of LEB128 numbers: a slot, then its value */
};

/* A slot is a term of the uncertainty, whose value is a float's bits, or else a metric. */
enum {
    SINGLE_TERMS = 4, /* the last ones */
    UNCERTAINTY_TERMS = 2 * REPLICATES + 2 * LEVEL_COUNT + SINGLE_TERMS,
    SLOT_COUNT = UNCERTAINTY_TERMS + METRIC_COUNT,
    SLOT_UNKNOWN = SLOT_COUNT,
};

enum { LONGEST_PAIR = 2 + 10 }; /* bytes */

/* Holds any cost, until it is copied to memory of its own size. */
union cost_room {
    struct packed_cost cost;
    uint8_t bytes[sizeof(struct packed_cost) + SLOT_COUNT * LONGEST_PAIR];
};

static inline unsigned metric_slot(enum metric metric)
{
    return UNCERTAINTY_TERMS + metric;
}

/* "l1d.misses", "cycles.deviation.3". Caller frees. */
char *slot_name(unsigned slot);

/* SLOT_UNKNOWN for a name that a later release brought in. */
unsigned slot_named(const char *name);

static inline uint64_t cost_at_level(const struct cost *cost, enum level level, unsigned tally)
{
    return cost->values[level_metric(level, tally)];
}

/* The first metric from this one on that is not 0, or METRIC_COUNT. Most are, in long runs. */
static inline enum metric cost_next(const struct cost *cost, enum metric metric)
{
    const uint64_t *values = cost->values;
    while (metric + 4 <= METRIC_COUNT &&
           !(values[metric] | values[metric + 1] | values[metric + 2] | values[metric + 3]))
        metric += 4;
    while (metric < METRIC_COUNT && !values[metric])
        metric++;
    return metric;
}

void cost_add_record(struct cost *sum, const struct record_cost *record);
void cost_add_packed(struct cost *sum, const struct packed_cost *part);

/* These leave their result in `room`, and return it. */
const struct packed_cost *cost_pack(const struct cost *cost, union cost_room *room);
const struct packed_cost *cost_pack_record(const struct record_cost *record, union cost_room *room);

/* Packs bytes from a file, whose slot N is our `slots[N]`; SLOT_UNKNOWN ones are left out. False if
 * they are malformed. */
bool cost_import(const uint8_t *bytes, size_t size, const uint16_t *slots, size_t slot_count,
                 union cost_room *room);

/* Adds `part` to `*sum`, which starts as NULL and ends with cost_free(). */
void cost_merge(struct packed_cost **sum, const struct packed_cost *part);
struct packed_cost *cost_copy_to_pool(const struct packed_cost *cost, struct pool *pool);
void cost_free(struct packed_cost *cost);

uint64_t cost_value(const struct packed_cost *packed, enum metric metric);

/* Of a recording's cycles, those that were sampled in user space, and the part of those that the
 * model accounts for. In any other profile, each is all the cycles. */
uint64_t cost_user_cycles(const struct cost *cost);
uint64_t cost_modelled_cycles(const struct cost *cost);

#endif
