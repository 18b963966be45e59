/* Most accesses hit the first level and the TLB, and all that they change is two stamps. The
 * shortcut remembers where those stamps are, in direct-mapped tables, so that such an access takes
 * two comparisons whatever the geometry and the policy.
 *
 * An entry is made only when an access of its kind would do nothing else, and is dropped as soon as
 * that stops being so. Dropping one is always safe. */
#ifndef LINEFILL_MODEL_SHORTCUT_H
#define LINEFILL_MODEL_SHORTCUT_H

#include "model/code.h"

#include <string.h>

enum { SHORTCUT_LINES = 2048, SHORTCUT_PAGE_BITS = 10, SHORTCUT_PASSING = 256 };

/* A key is an access with its size and low address bits cleared, so no key is this. */
#define NO_KEY UINT64_MAX

struct shortcut {
    unsigned shift; /* of the shortest first-level line */
    uint64_t line_keys[SHORTCUT_LINES];
    uint64_t *line_stamps[SHORTCUT_LINES];
    uint64_t page_keys[1 << SHORTCUT_PAGE_BITS];
    uint64_t *page_stamps[1 << SHORTCUT_PAGE_BITS];
    uint64_t unused_stamp; /* where a use changes nothing: FIFO, or no TLB */
    /* Line entries that last only until the first level has turned over. */
    uint16_t passing[SHORTCUT_PASSING];
    unsigned passing_count;
    unsigned evictions;
};

static inline uint64_t shortcut_line_mask(unsigned shift)
{
    return UINT64_MAX << ACCESS_KIND_SHIFT | (STREAM_ADDRESS_MASK & UINT64_MAX << shift);
}

/* Adding the word's top 16 bits moves to the access's last byte, so one that spans two lines looks
 * in the wrong place. It also adds a page for each kind, which keeps the kinds apart. */
static inline size_t shortcut_line_place(uint64_t access, unsigned shift)
{
    return ((access + (access >> ACCESS_SIZE_SHIFT)) >> shift) % SHORTCUT_LINES;
}

/* Loads and stores share a page's entry. */
static inline uint64_t shortcut_page_key(uint64_t access)
{
    return access & ((uint64_t)OP_FETCH << ACCESS_KIND_SHIFT |
                     (STREAM_ADDRESS_MASK & -(uint64_t)MACHINE_PAGE));
}

static inline size_t shortcut_page_place(uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7) >> (64 - SHORTCUT_PAGE_BITS);
}

/* For a first-level line that has gone, or is no longer dirty. Whatever else was in its places goes
 * too, which costs less than looking. */
static inline void shortcut_drop_line(struct shortcut *shortcut, enum level level, uint64_t address,
                                      unsigned bytes)
{
    unsigned shift = shortcut->shift;
    uint64_t end = address + bytes;
    shortcut->evictions++;
    do {
        if (level != LEVEL_L1I) {
            shortcut->line_keys[shortcut_line_place(address | access_shape(OP_LOAD, 1), shift)] =
                NO_KEY;
            shortcut->line_keys[shortcut_line_place(address | access_shape(OP_STORE, 1), shift)] =
                NO_KEY;
        }
        if (level != LEVEL_L1D)
            shortcut->line_keys[shortcut_line_place(address | access_shape(OP_FETCH, 1), shift)] =
                NO_KEY;
    } while ((address += 1U << shift) < end);
}

static inline void shortcut_drop_page(struct shortcut *shortcut, uint64_t page)
{
    shortcut->page_keys[shortcut_page_place(page * MACHINE_PAGE)] = NO_KEY;
}

/* No access takes the shortcut without its page's entry. */
static inline void shortcut_drop_pages(struct shortcut *shortcut)
{
    memset(shortcut->page_keys, 0xff, sizeof shortcut->page_keys);
}

#endif
