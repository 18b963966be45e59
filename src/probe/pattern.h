/* The loops that a probe times, and the back ends that run them: this CPU, or a model. */
#ifndef LINEFILL_PROBE_PATTERN_H
#define LINEFILL_PROBE_PATTERN_H

#include "machine/machine.h"

#include <glib.h>

enum {
    PROBE_LINE = 64, /* bytes between a ring's nodes */
    LINES_PER_PAGE = MACHINE_PAGE / PROBE_LINE,
    MAX_CHAINS = 48,
    VOLLEY_CHAINS = 8,
    SKIP_LINES = 3,
    VECTOR_BYTES = 32, /* of each load in a stream */
};

/* The lengths of filler that there are loops for. */
/* clang-format off */
#define EACH_FILLER(X)                                                                             \
    X(8) X(16) X(24) X(32) X(40) X(48) X(56) X(64) X(80) X(96) X(112) X(128) X(160) X(192) X(224)  \
    X(256) X(320) X(384) X(448) X(512) X(640) X(768)
/* clang-format on */

/* What one step is. */
enum loop {
    LOOP_CHASE,     /* a load of the next node, in one of `chains` independent walks */
    LOOP_WINDOW,    /* a load in one of two walks, and `filler` instructions that do not use it */
    LOOP_SCHEDULER, /* the same, with instructions that do */
    LOOP_VOLLEY,    /* a load in one of VOLLEY_CHAINS walks, none of which goes on until all can */
    LOOP_STREAM,    /* a line read whole, in address order */
    LOOP_UPDATE,    /* the same, with a word of it written */
    LOOP_SKIP,      /* a line passed, in address order; one in SKIP_LINES is read */
    LOOP_ADD,       /* these take the result of the step before */
    LOOP_MULTIPLY,
    LOOP_DIVIDE,
    LOOP_VECTOR_ADD,
    LOOP_FP_ADD,
    LOOP_FP_MULTIPLY,
    LOOP_FP_DIVIDE,
    LOOP_ATOMIC,
    LOOP_FORWARD,      /* a load of what was just stored, an add, and the store */
    LOOP_FORWARD_FAIL, /* two stores of half a word, and a load of the whole */
    LOOP_NOTHING,      /* these, up to LOOP_STORE, do not */
    LOOP_ADDS,
    LOOP_MULTIPLIES,
    LOOP_FP_ADDS,
    LOOP_FP_MULTIPLIES,
    LOOP_DIVIDES,
    LOOP_FP_DIVIDES,
    LOOP_VECTOR_LOADS,
    LOOP_CALL,       /* of a function that only returns */
    LOOP_LINE_STORE, /* these are at placement_of */
    LOOP_SPLIT_LOAD,
    LOOP_SPLIT_STORE,
    LOOP_PAGE_SPLIT_STORE,
    LOOP_LOAD,
    LOOP_STORE,
    LOOP_NEVER_ALIASED,  /* a load, a multiply, and a store whose address takes the product */
    LOOP_SELDOM_ALIASED, /* the store is to the load's word once in alias_period steps */
    LOOP_OFTEN_ALIASED,
    LOOP_STEADY_BRANCH,
    LOOP_RANDOM_BRANCH,
    LOOP_NEAR_CODE,    /* a line of straight code that only the second level holds */
    LOOP_FAR_CODE,     /* and that it does not */
    LOOP_FIRST_WRITE,  /* to a new page */
    LOOP_COLUMN_LOAD,  /* of a line in the ring's next page, at column_offset */
    LOOP_COLUMN_STORE, /* the same, and a store there; stores alone are erratic on Zen 5 */
    LOOP_COUNT
};

/* Whether this build may use vectors of integers. Debian's for armhf may not. */
#if defined(__x86_64__) || defined(__ARM_NEON)
#define PROBE_HAS_VECTORS 1
#else
#define PROBE_HAS_VECTORS 0
#endif

/* These measure issue slots, which the core's other thread takes a share of whenever it runs. */
static inline bool loop_shares_core(enum loop loop)
{
    return loop >= LOOP_NOTHING && loop <= LOOP_STORE;
}

static inline bool loop_is_placed(enum loop loop)
{
    return loop >= LOOP_LINE_STORE && loop <= LOOP_PAGE_SPLIT_STORE;
}

/* Of 4-byte accesses, in bytes: from a page's start to the first, and from each to the next. */
struct placement {
    unsigned offset, stride;
};

/* No two accesses in a row share a line, since a core may then serve them together. */
static inline struct placement placement_of(enum loop loop)
{
    enum { HALF = sizeof(uint32_t) / 2 };
    if (loop == LOOP_PAGE_SPLIT_STORE)
        return (struct placement){MACHINE_PAGE - HALF, 0};
    if (loop == LOOP_LINE_STORE)
        return (struct placement){0, PROBE_LINE};
    return loop_is_placed(loop) ? (struct placement){PROBE_LINE - HALF, 2 * PROBE_LINE}
                                : (struct placement){0};
}

/* A power of two. */
static inline size_t alias_period(enum loop loop)
{
    return loop == LOOP_OFTEN_ALIASED ? 4 : loop == LOOP_SELDOM_ALIASED ? 256 : 1 << 30;
}

/* What the other cores do meanwhile. */
enum neighbours {
    NEIGHBOURS_IDLE,
    NEIGHBOURS_STREAM, /* all read memory as fast as they can */
    NEIGHBOUR_WROTE,   /* one has just written the ring */
};

/* A cycle through the lines of some pages, in an order that no prefetcher can follow. */
struct ring {
    uint32_t pages;
    uint32_t lines; /* of each page: a power of two */
    uint32_t visit; /* lines that share one translation; it changes nothing for the caches */
    uint32_t huge;  /* 1 to lie in the memory for which huge pages were asked */
    uint32_t gap;   /* pages left out after each, so that each lies in a larger page of its own */
    /* 1 to read it quickly before each burst, so that other VMs have no time to evict its lines */
    uint32_t rewarm;
};

/* With a ring of one line to a page, all lie at one offset, and so in few sets. It is a line's last
 * word, since a chase's pointer may be in the first. */
static inline size_t column_offset(const struct ring *ring, size_t lap, size_t page)
{
    size_t line = (lap + page) & (ring->lines - 1);
    return page * MACHINE_PAGE + (line + 1) * PROBE_LINE - sizeof(size_t);
}

/* It has no padding, so that its bytes can be a key. A stream uses only ring.pages and ring.huge.
 */
struct pattern {
    enum loop loop;
    struct ring ring;
    uint32_t chains;
    uint32_t filler;
    enum neighbours neighbours;
};

/* A ring's nodes in order, and how far along them earlier timings went. Each timing starts where
 * the last one ended, so that it never finds the lines that that one brought in. */
struct route {
    struct ring ring;
    uint32_t *offsets; /* bytes */
    size_t count;
    size_t cursor;
};

/* False if it is that ring already. Start with {0}, and end with route_clear. */
bool route_plan(struct route *route, const struct ring *ring);
void route_clear(struct route *route);

/* Takes the next `steps` nodes, and returns the index of the first. */
size_t route_advance(struct route *route, size_t steps);

struct backend {
    /* Nanoseconds for one step, with warm caches. NAN if it cannot run the pattern. */
    double (*time)(struct backend *backend, const struct pattern *pattern);
    void (*free)(struct backend *backend);
    uint32_t pages;      /* the most that a ring may have */
    uint32_t page_bytes; /* of the machine; a ring's pages are always of MACHINE_PAGE bytes */
    unsigned neighbours; /* that NEIGHBOURS_STREAM sets to work */
    bool is_noisy;       /* else one timing of each pattern is enough */
    bool has_huge_pages;
    GPtrArray *notes; /* sentences on what it cannot do here */
};

#endif
