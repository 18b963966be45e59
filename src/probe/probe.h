/* What a probe has found. */
#ifndef LINEFILL_PROBE_PROBE_H
#define LINEFILL_PROBE_PROBE_H

#include "probe/harness.h"

enum { MAX_CACHES = 3, MAX_POINTS = 48 };
enum { MIDDLE_SHARE = 4 }; /* the largest ring over that of QUANTITY_MIDDLE_WALK */

/* Latencies and costs are in cycles. */
enum quantity {
    QUANTITY_CLOCK,
    QUANTITY_BUSY_SIZE,   /* of the last cache, in bytes, when misses overlap */
    QUANTITY_UPDATE_COST, /* the time of a stream that writes memory over one that only reads */
    QUANTITY_SKIP_COST,   /* and of one that reads one line in SKIP_LINES */
    QUANTITY_LOADED_LATENCY,
    QUANTITY_CORES,
    QUANTITY_TOTAL_BANDWIDTH, /* of all those cores, over one's */
    QUANTITY_IN_FLIGHT,
    QUANTITY_VOLLEY, /* what the last of VOLLEY_CHAINS misses at once takes beyond a lone one */
    QUANTITY_WINDOW,
    QUANTITY_SCHEDULER,
    QUANTITY_TRANSFER,
    QUANTITY_DTLB_ENTRIES,
    QUANTITY_STLB_ENTRIES,
    QUANTITY_STLB_LATENCY,
    QUANTITY_WALK, /* just past the TLBs' reach, with the page tables in cache */
    QUANTITY_WALK_INTERVAL,
    QUANTITY_MIDDLE_WALK, /* in a quarter of the largest ring */
    QUANTITY_FAR_WALK,    /* in the largest ring */
    QUANTITY_WALKS_IN_FLIGHT,
    QUANTITY_HUGE_REACH, /* 1 or 0 */
    QUANTITY_MISPREDICT,
    QUANTITY_WIDTH,
    QUANTITY_LOADS,
    QUANTITY_STORES,
    QUANTITY_ALU_PORTS,
    QUANTITY_MULTIPLY_PORTS,
    QUANTITY_FP_ADD_PORTS,
    QUANTITY_FP_MULTIPLY_PORTS,
    QUANTITY_VECTOR_LOAD_PORTS,
    QUANTITY_FORWARD,
    QUANTITY_FORWARD_FAIL,
    QUANTITY_SPLIT_LOAD,
    QUANTITY_LINE_STORE,
    QUANTITY_SPLIT_STORE,
    QUANTITY_PAGE_SPLIT_STORE,
    QUANTITY_NEAR_FETCH,
    QUANTITY_FAR_FETCH,
    QUANTITY_CALL,
    QUANTITY_ORDERED_LOADS, /* 1 or 0 */
    QUANTITY_STORE_WAIT,
    QUANTITY_MULTIPLY,
    QUANTITY_DIVIDE,
    QUANTITY_DIVIDE_INTERVAL,
    QUANTITY_VECTOR_ADD,
    QUANTITY_FP_ADD,
    QUANTITY_FP_MULTIPLY,
    QUANTITY_FP_DIVIDE,
    QUANTITY_FP_DIVIDE_INTERVAL,
    QUANTITY_ATOMIC,
    QUANTITY_PAGE_FAULT,
    QUANTITY_COLUMN_LOAD, /* a first-level miss among lines a page apart; 0 if no slower for that */
    QUANTITY_COLUMN_STORE,
    QUANTITY_COUNT
};

struct probed_level {
    const char *name;
    uint64_t size; /* what this level and those above hold together; 0 for memory */
    struct figure latency;
    struct figure bandwidth; /* bytes a cycle */
};

struct curve_point {
    uint32_t pages;
    struct load_cost cost;
};

struct probe {
    struct probed_level levels[MAX_CACHES + 1]; /* memory comes last */
    unsigned level_count;
    struct curve_point curve[MAX_POINTS];
    unsigned point_count;
    struct figure figures[QUANTITY_COUNT];
    unsigned passes;
    bool noisy;
    GPtrArray *notes; /* sentences on what was left out, or is in doubt */
};

G_GNUC_PRINTF(2, 3) static inline void probe_note(struct probe *probe, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(probe->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static inline void probe_clear(struct probe *probe)
{
    g_clear_pointer(&probe->notes, g_ptr_array_unref);
}

static inline const struct probed_level *probed_memory(const struct probe *probe)
{
    return &probe->levels[probe->level_count - 1];
}

#endif
