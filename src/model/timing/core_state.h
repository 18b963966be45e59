/* What a core carries from one instruction to the next. core.h has its rules. */
#ifndef LINEFILL_MODEL_TIMING_CORE_STATE_H
#define LINEFILL_MODEL_TIMING_CORE_STATE_H

#include "model/timing/memory_timing.h"
#include "model/timing/recent_stores.h"

enum { STORE_WAITS = 1024, EARLY_LOADS = 512 };

/* The times at which the last `size` users of a queue left it. */
struct queue {
    uint32_t size;
    uint32_t next;
    ticks leaves[MACHINE_MAX_WINDOW];
};

/* When it has room for one entry after `more` others. */
static inline ticks queue_room_at(const struct queue *queue, uint32_t more)
{
    return queue->leaves[(queue->next + more - queue->size) % MACHINE_MAX_WINDOW];
}

/* Misses that were started on a wrong path; see run_ahead.h. */
struct early_loads {
    struct early_load {
        const struct event *end; /* of its events; NULL once the load itself has run */
        ticks start;
        struct delivery delivery;
    } loads[EARLY_LOADS]; /* by the access's place in its batch */

    /* Of the current batch. */
    uint32_t barren_until; /* the blocks before this place had no miss to start */
    bool knows_selected;
    unsigned selected_count;
    uint8_t selected[SLOT_FIRST_OP]; /* the registers whose values branches select */
    ticks slots[SLOT_FIRST_OP + MAX_UOPS];
};

/* An access that took longer than a hit. */
struct slow_access {
    struct delivery delivery;
    ticks start;
    uint32_t site;
    uint32_t access; /* its place in its batch */
    bool is_own;     /* it went past the first level itself, rather than merging */
};

struct core {
    const struct machine_core *spec;
    enum level data_level, fetch_level;
    ticks dispatched, retired, committed;
    ticks resolved;    /* the latest branch */
    ticks addressed;   /* when every store so far has its address */
    ticks redirected;  /* when fetch last started afresh */
    ticks block_floor; /* the next block enters no sooner */
    uint64_t fall_through;
    uint32_t last_block;
    uint64_t stored_line; /* the last that a store wrote */
    ticks split_loaded;   /* when the last load of two lines could start */
    ticks mispredict, forward, forward_fail, atomic, store_interval;
    ticks split_load, line_store, split_store, page_split_store;
    ticks fetched; /* when the last line of code that missed came */
    ticks near_fetch, far_fetch;
    ticks taken;    /* what the front end takes over a taken branch */
    ticks transfer; /* and over a call or a return */
    unsigned line_shift, page_shift;
    struct queue reorder_buffer, scheduler, loads, stores;
    struct slow_access slow_store;                      /* the latest to hold up those behind it */
    struct slow_access slow_stores[MACHINE_MAX_WINDOW]; /* beside `stores` */
    struct recent_stores recent;
    uint8_t store_waits[STORE_WAITS]; /* by a load's site: the runs for which it is yet to wait */
    ticks slots[SLOT_FIRST_OP + MAX_UOPS];
    struct memory_timing memory;
    struct early_loads early;
};

/* At a block's end, its registers take their new values all at once. */
static inline void slots_write_registers(ticks *slots, const struct code *code,
                                         const struct block *block)
{
    const struct block_write *writes = code_writes(code, block);
    ticks values[SLOT_FIRST_OP];
    for (unsigned i = 0; i < block->write_count; i++)
        values[i] = slots[writes[i].slot];
    for (unsigned i = 0; i < block->write_count; i++)
        slots[writes[i].reg] = values[i];
}

/* How much of the run a timed batch stands for. */
struct sample {
    double weight; /* batches; 0 if it is not timed */
    unsigned group;
    bool warms; /* the branch predictor, for a timed batch that is near */
};

#endif
