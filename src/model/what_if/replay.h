/* Runs an excerpt again, as it was or with a change, on a hierarchy and a core of its own.
 *
 * The caches and TLBs start with what the excerpt found in them. The first quarter of the blocks
 * trains the prefetchers and fills the core, and the last eighth has no future to prefetch, so only
 * the rest is timed. Branches are mispredicted as they were. */
#ifndef LINEFILL_MODEL_WHAT_IF_REPLAY_H
#define LINEFILL_MODEL_WHAT_IF_REPLAY_H

#include "model/memory/hierarchy.h"
#include "model/what_if/residency.h"

enum { REPLAY_HEAD = 4, REPLAY_TAIL = 8 }; /* one part in so many */

/* Moved data lies this far off, where it meets nothing of the program's. */
#define MOVED_DATA (UINT64_C(1) << 45)
#define MOVED_DATA_BYTES (MOVED_DATA / 2)

/* What becomes of one access. All zeros is no change. */
struct access_change {
    uint64_t address;    /* where its data now lies */
    uint64_t prefetched; /* an address to prefetch before its block */
    uint8_t level;       /* that holds the moved line beforehand, or SOURCE_MEMORY */
    uint8_t page_place;  /* the same for the moved or the huge page */
    bool is_halved;      /* it is of half as many bytes */
    bool is_huge;
    bool is_private; /* no other core takes its line */
};

struct change {
    struct access_change *accesses; /* beside the excerpt's */
    /* A moved line in a level with a lifetime was last used so many excerpts ago. */
    double reuse_time;
    ticks pace; /* the time that an excerpt takes with the change */
    /* The hot block does not wait for these registers' values from its last run. */
    bool is_cut[SLOT_FIRST_OP];
};

struct replay;

/* It adds a block to `code`. `original` says which pages are huge. */
struct replay *replay_new(struct code *code, struct hierarchy *original);
void replay_free(struct replay *replay);

/* Each fills `times`, beside the excerpt's blocks. `change` may be NULL. */
void replay_run(struct replay *replay, const struct excerpt *excerpt,
                const struct residency *residency, const struct change *change, ticks *times);

/* For an excerpt that waited for other cores, which are not there to run beside it: it keeps its
 * events, but for those of private accesses, and goes through the core alone. */
void replay_events(struct replay *replay, const struct excerpt *excerpt,
                   const struct change *change, ticks *times);

#endif
