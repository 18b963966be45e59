/* Timed batches that are kept for trying fixes on. Each has a chance in proportion to the time that
 * it stands for (priority sampling: Duffield, Lund and Thorup, 2007), with a fixed seed. */
#ifndef LINEFILL_MODEL_WHAT_IF_EXCERPT_H
#define LINEFILL_MODEL_WHAT_IF_EXCERPT_H

#include "model/analysis/analysis.h"

enum { KEPT_EXCERPTS = 64, MOST_COSTLY_ACCESSES = 48 };

#define WORTH_TRYING 0.1 /* of an excerpt's time, stalled on one object */

/* One access of one block that stalled much, or that lies in the hot block. */
struct costly_access {
    uint32_t id;
    uint32_t object;
    uint64_t origin; /* the start of a block of memory that it touched */
    double stall;    /* a share of the excerpt's time */
};

/* One that no fix to data could help has no costly accesses. */
struct excerpt {
    double priority;
    double time;   /* ticks of the run that it stands for */
    uint64_t uses; /* by which the hierarchy's clock went on */
    uint32_t block_count, access_count, event_count;
    uint32_t *blocks;
    bool *mispredicted;
    struct progress *progress;
    uint64_t *accesses;
    uint32_t *access_ids;
    struct event *events;
    GArray *sharings;
    uint32_t hot_block; /* the one that ran half way through its time */
    unsigned costly_count;
    struct costly_access costly[MOST_COSTLY_ACCESSES]; /* most stall first */
};

/* All zeros is an empty one. */
struct excerpts {
    uint64_t offered;
    double threshold; /* the highest priority that was not kept */
    unsigned count;
    struct excerpt *kept[KEPT_EXCERPTS];
};

/* Takes a timed batch that stands for `weight` batches, once `analysis` has. */
void excerpts_offer(struct excerpts *excerpts, const struct batch *batch, double weight,
                    uint64_t uses, const struct code *code, struct analysis *analysis);

void excerpts_clear(struct excerpts *excerpts);

/* Ticks of the run that the one kept at `place` stands for, and that all do. */
static inline double excerpt_time(const struct excerpts *excerpts, unsigned place)
{
    return MAX(excerpts->kept[place]->time, excerpts->threshold);
}

double excerpts_time(const struct excerpts *excerpts);

static inline uint32_t excerpt_first_access(const struct excerpt *excerpt, uint32_t place)
{
    return place ? excerpt->progress[place - 1].accesses : 0;
}

static inline ticks excerpt_block_time(const struct excerpt *excerpt, uint32_t place)
{
    return excerpt->progress[place].elapsed - (place ? excerpt->progress[place - 1].elapsed : 0);
}

static inline const struct progress *excerpt_whole(const struct excerpt *excerpt)
{
    return &excerpt->progress[excerpt->block_count - 1];
}

static inline bool is_first_on_object(const struct excerpt *excerpt,
                                      const struct costly_access *access)
{
    const struct costly_access *first = excerpt->costly;
    while (first->object != access->object)
        first++;
    return first == access;
}

static inline bool access_is_data(uint64_t access)
{
    enum op_kind kind = access_kind(access);
    return kind != OP_FETCH && access_cause(kind) != CAUSE_COUNT &&
           access_address(access) != STREAM_NO_ACCESS;
}

#endif
