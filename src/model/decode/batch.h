/* A stretch of one thread's run, unpacked into flat arrays. Each pass goes over a whole batch:
 * unpacking fills it, the hierarchy adds its events, and the core may time it. Where batches end
 * depends on the stream's content alone, so results repeat. */
#ifndef LINEFILL_MODEL_DECODE_BATCH_H
#define LINEFILL_MODEL_DECODE_BATCH_H

#include "model/common/counts.h"
#include "model/decode/code.h"

/* About 12,000 instructions: long beside the reorder buffer, and small enough to stay in L2. Only
 * code with very long blocks meets the limit on accesses. */
enum { BATCH_BLOCKS = 2048, BATCH_ACCESSES = 24576 };

/* The largest block, fetched through the shortest lines. */
enum { LARGEST_BLOCK = BLOCK_MAX_OPS + BLOCK_MAX_CODE / MACHINE_MIN_LINE + 2 };

/* Short blocks are added without a look at the limit. */
enum { ACCESS_ROOM = BATCH_ACCESSES + LARGEST_BLOCK + (BATCH_BLOCKS + 1) * ACCESS_GROUP };

enum event_type {
    EVENT_STLB_HIT,
    EVENT_WALK,         /* its EVENT_WALK_READs follow */
    EVENT_HALF_WALK,    /* a nested one to a huge page or the zero page */
    EVENT_WALK_READ,    /* of a page table, from `source` */
    EVENT_DEMAND,       /* `level` lacked the line, and the access waits for it from `source` */
    EVENT_BACKGROUND,   /* the same for a prefetch or a wrong path, for which nothing waits */
    EVENT_PREFETCH_HIT, /* the first use of a line that was prefetched into `level` */
    EVENT_WRITE,        /* a line went down from `level` to `source` */
    EVENT_WRITE_AROUND, /* the same, holding a fill buffer: a store that was not cached */
};

/* Something that an access did besides hitting, and that takes time. */
struct event {
    uint64_t address;
    uint32_t miss_latency; /* what it added to its row's */
    float idle;      /* of a line that was read: how long `source` had held it unused, in uses */
    uint16_t access; /* its place in the batch */
    uint8_t type;
    uint8_t level;
    uint8_t source;
};

/* A miss on a line that another core's store had taken away. */
struct sharing {
    uint32_t access;
    uint32_t writer_site;
    uint32_t writer_thread;
    uint64_t writer_address;
    bool is_true; /* the access overlaps bytes that were written */
};

/* A call or a return. */
struct transfer {
    uint64_t stack;
    uint64_t result; /* of a return */
    uint32_t block;
    uint16_t place; /* of its block; in a batch that is not timed, some place near that */
    bool is_call;
};

/* A STREAM_ALLOCATOR, which came before the block at `place`. */
struct allocator_call {
    uint32_t place;
    enum allocator allocator;
    uint64_t stack;
    uint64_t arguments[3];
};

/* How far a timed batch had got when a block retired. */
struct progress {
    ticks elapsed;
    ticks stalled;
    uint32_t accesses;
};

/* A stall, and the access that it was for. */
struct delay {
    uint32_t access;
    float length; /* ticks */
};

struct batch {
    struct counts *counts;
    uint32_t thread;
    uint32_t block_count;
    uint32_t access_count;
    uint32_t instructions;
    uint32_t seldom_timed; /* of a timed batch's blocks, those that the core has met little */
    bool is_cut_short;     /* by BATCH_ACCESSES */
    uint64_t miss_latency; /* the sum of its rows' */
    struct event *events;
    uint32_t event_count;
    uint32_t event_room;
    GArray *sharings;
    uint32_t blocks[BATCH_BLOCKS];
    bool mispredicted[BATCH_BLOCKS]; /* the way into each block */
    uint64_t accesses[ACCESS_ROOM];
    uint32_t access_ids[ACCESS_ROOM];

    /* For model/analysis. The core fills `progress` and `delays`. */
    GArray *allocator_calls;
    uint32_t transfer_count;
    uint32_t delay_count;
    struct transfer transfers[BATCH_BLOCKS];
    struct progress progress[BATCH_BLOCKS];
    struct delay delays[BATCH_ACCESSES];
};

void batch_init(struct batch *batch);
void batch_destroy(struct batch *batch);
void batch_empty(struct batch *batch);

static inline bool batch_is_full(const struct batch *batch)
{
    return batch->block_count == BATCH_BLOCKS || batch->is_cut_short;
}

/* The place of the block that made an access, in a timed batch. */
static inline uint32_t batch_block_of(const struct batch *batch, uint32_t access)
{
    uint32_t low = 0;
    for (uint32_t left = batch->block_count; left > 0; left /= 2)
        low += batch->progress[low + left / 2].accesses <= access ? left - left / 2 : 0;
    return low;
}

void batch_grow_events(struct batch *batch);

/* There is always room for one more, which the core uses to mark the end. */
static inline void batch_add_event(struct batch *batch, struct event event)
{
    batch->events[batch->event_count++] = event;
    if (UNLIKELY(batch->event_count == batch->event_room))
        batch_grow_events(batch);
}

#endif
