/* The records of what the timed sample saw: call paths, the timeline, and data. They follow all of
 * their image's RECORD_COSTs. Figures are weighted to stand for the whole run, but only their
 * proportions are used. */
#ifndef LINEFILL_LEDGER_ATTRIBUTION_H
#define LINEFILL_LEDGER_ATTRIBUTION_H

#include "ledger/record.h"

/* An instruction, as in a RECORD_COST. */
struct record_place {
    uint32_t mapping;
    uint64_t address;
};

/* The ids that need no record: a thread's start, and callers that are not known. */
enum { CALL_ROOT, CALL_CUT, CALL_FIRST };

/* A chain of calls: its caller's, and then this one. */
struct record_call {
    uint32_t id;
    uint32_t caller;
    struct record_place place;
};

/* Time at an instruction, at the end of a chain. */
struct record_time {
    uint32_t call;
    struct record_place place;
    double busy;
    double stalled;
    double kernel, blocked; /* from `record` */
};

/* From `record`: one system call, as made by an instruction at the end of a chain. These are parts
 * of the instruction's METRIC_KERNEL_CALLS and METRIC_BLOCKED_NS, and not proportions. */
struct record_system_call {
    uint32_t call;
    struct record_place place;
    uint64_t cycles, blocked_ns;
    double count, bytes; /* estimates of how many were made, and what they moved; 0 if unknown */
    char name[32];       /* "writev"; empty if unknown */
};

/* One interval of the timeline. They come in the order of the run. */
struct record_interval {
    uint64_t instructions;
    double busy;
    double stalled;
};

struct record_object {
    uint32_t id;
    uint32_t kind;    /* enum object_kind */
    uint32_t call;    /* heap: the chain that ends in the call to the allocator */
    uint32_t thread;  /* stack */
    uint64_t address; /* global: in its file; 0 for what lies outside every variable */
    uint64_t bytes;   /* the most that it held at once */
    uint64_t blocks;
    uint64_t block_bytes; /* if all had one size; else 0 */
    char text[];          /* heap: the allocator's name. Global and file: the path */
};

enum { KEPT_OFFSETS = 6 };

/* What one instruction was seen to do with one object. */
struct access_samples {
    double accesses;
    double misses;      /* the first level fetched the line for it */
    double from_memory; /* a line came from memory because of it */
    double stall;
    double strided;   /* the part of `stall` at `stride`, less that at other steady steps */
    double dependent; /* the part at loads whose address came from a miss on the object */
    double lines;     /* that it fetched, and whose use was followed */
    double line_use;  /* the sum of their shares */
    int64_t stride;   /* the commonest step */
    uint64_t period;  /* the greatest common divisor of the differences between its offsets */
    uint64_t count;
    uint64_t offsets[KEPT_OFFSETS]; /* a fair draw of `count`, each within its block */
    uint32_t bytes;                 /* of an access */
    bool is_prefetch;
};

struct record_touch {
    uint32_t object;
    struct record_place place;
    struct access_samples seen;
};

struct record_sharer {
    struct record_place place;
    uint32_t object;
    uint32_t thread;
    uint64_t offset;
};

struct record_contention {
    struct record_sharer victim;
    struct record_sharer writer;
    bool is_true;
    double misses;
};

enum fix_kind {
    FIX_NONE,
    FIX_REORDER,
    FIX_PACK,
    FIX_CLUSTER,
    FIX_SHRINK,
    FIX_PAD,
    FIX_PREFETCH,
    FIX_HUGE_PAGES,
    FIX_SEPARATE,
    /* These come from the profile's own times, and are never tried in the model. */
    FIX_REUSE,
    FIX_BATCH,
    FIX_POOL,
    FIX_SHARD,
    /* The rest change the code, and have no object. */
    FIX_ACCUMULATORS,
    FIX_INTERLEAVE,
    FIX_MATCH_STORE,
    FIX_ALIGN,
    FIX_BRANCHLESS,
    FIX_GROUP,
    FIX_RECIPROCAL,
    FIX_VECTORISE,
    FIX_INLINE,
    /* These are of all the code at once. The last two change the core, to see what binds it. */
    FIX_COMPACT_CODE,
    FIX_HALF_LATENCY,
    FIX_TWICE_THROUGHPUT,
    FIX_KINDS
};

static inline bool fix_is_for_data(enum fix_kind kind)
{
    return kind != FIX_NONE && kind <= FIX_SEPARATE;
}

static inline bool fix_is_for_core(enum fix_kind kind)
{
    return kind >= FIX_ACCUMULATORS;
}

static inline bool fix_is_widespread(enum fix_kind kind)
{
    return kind >= FIX_COMPACT_CODE;
}

/* The kind of the trials that stand for the whole run, beside those of this kind. */
static inline enum fix_kind fix_baseline(enum fix_kind kind)
{
    return fix_is_for_core(kind) ? FIX_TWICE_THROUGHPUT : FIX_NONE;
}

static inline bool fix_is_baseline(enum fix_kind kind)
{
    return kind == fix_baseline(kind);
}

/* What a trial in the core saw, as places in `figures`. Profiles store these numbers. `related`
 * holds a chain's slowest instructions, the store that blocks a load, an indirect branch's targets,
 * a load that a loop repeats and a branch inside it, or a callee's first instruction. */
enum { FIX_FIGURES = 4, FIX_RELATED = 4 };
enum { CHAIN_CYCLES, CHAIN_INSTRUCTIONS, CHAIN_LOADS, CHAIN_STORES }; /* in one iteration */
enum { BLOCKED_SHARE, BLOCKED_LOAD_BYTES, BLOCKED_STORE_BYTES, BLOCKED_STORE_OFFSET };
enum { SPLIT_SHARE, SPLIT_BYTES, SPLIT_LINE_OFFSET, SPLIT_PAGE_SHARE };
enum { BRANCH_TARGETS };
enum { DIVIDE_CYCLES, DIVIDE_IS_FLOATING };
enum { VECTOR_ELEMENT_BYTES, VECTOR_SUPPOSED_BYTES, VECTOR_BRANCHES };
enum { CALLEE_INSTRUCTIONS };
enum { VECTOR_RELOAD, VECTOR_BRANCH }; /* places in `related` */

/* Instructions within so many bytes are taken to be of one loop, and are mended together. */
enum { FIX_REACH = 512 };

/* What is reordered or padded. `pack` has FORM_NODES if the elements are used in no order. Profiles
 * store these numbers. */
enum fix_form { FORM_LOOPS, FORM_TILES, FORM_NODES, FORM_ARRAYS, FORM_POINTERS, FIX_FORMS };

/*               before                 after
 * reorder       the stride             the size of an element
 * pack, cluster the size of an element and of its used bytes
 * shrink        the size of an element and half of it
 * pad           the size of a row      and padded; for arrays, the bytes between them
 * prefetch                             iterations ahead
 * huge pages                           how many objects
 * separate                             the size of a line */
struct fix_detail {
    uint32_t form;
    uint64_t before, after;
    uint64_t used_mask; /* pack, cluster: a bit for each grain of the element */
    struct record_place inner_loop, outer_loop; /* their closing branches, or 0 */
    struct record_place related[FIX_RELATED];   /* or 0 */
    double figures[FIX_FIGURES];
};

/* In elements: enough to fill a line of 64 bytes, and few enough that an excerpt holds two tiles.
 */
static inline uint64_t tile_side(uint64_t element_bytes)
{
    return element_bytes < sizeof(uint32_t) ? 32 : 16;
}

static inline uint64_t used_mask_grain(uint64_t element_bytes)
{
    return element_bytes ? (element_bytes - 1) / 64 + 1 : 1;
}

struct trial_block {
    struct record_place place;
    uint32_t bytes;
    double before, after; /* time */
};

enum { MOST_TRIAL_BLOCKS = 128 };

/* An excerpt of the run, timed with and without a fix. Each excerpt also has one with FIX_NONE and
 * no object, and together those stand for the whole run. For the fixes in the core, which are tried
 * on other excerpts, those with FIX_TWICE_THROUGHPUT do. */
struct record_trial {
    uint32_t fix;
    uint32_t object;
    uint32_t count;
    struct record_place place; /* the access that the fix is for */
    struct fix_detail detail;
    struct trial_block blocks[];
};

static inline size_t trial_bytes(uint32_t count)
{
    return sizeof(struct record_trial) + count * sizeof(struct trial_block);
}

#endif
