/* Most accesses hit the first level and the TLB, and all that they change is two stamps. The
 * shortcut remembers where those stamps are, in direct-mapped tables, so that such an access takes
 * two comparisons whatever the geometry and the policy.
 *
 * An entry is made only when an access of its kind would do nothing else, and is dropped as soon as
 * that stops being so. Dropping one is always safe. */
#ifndef LINEFILL_MODEL_SHORTCUT_H
#define LINEFILL_MODEL_SHORTCUT_H

#include "model/code.h"

/* Loads, stores and fetches have tables of their own. Other kinds share them, and never match. */
enum { SHORTCUT_TABLES = 4, SHORTCUT_LINES = 1024, SHORTCUT_PAGES = 256, SHORTCUT_PASSING = 256 };

struct shortcut_entry {
    uint64_t key; /* see shortcut_key; 0 for none */
    uint64_t *stamp;
};

struct shortcut {
    unsigned shift; /* of the shortest first-level line */
    struct shortcut_entry lines[SHORTCUT_TABLES][SHORTCUT_LINES];
    struct shortcut_entry pages[SHORTCUT_TABLES][SHORTCUT_PAGES];
    uint64_t unused_stamp; /* where a use changes nothing: FIFO, or no TLB */
    /* Entries that last only until the batch ends. */
    struct shortcut_entry *passing[SHORTCUT_PASSING];
    unsigned passing_count;
};

enum { PAGE_SHIFT = 12 };

static inline uint64_t shortcut_key(enum op_kind kind, uint64_t number)
{
    return ~(number * OP_ACCESS_KINDS + kind);
}

static inline struct shortcut_entry *shortcut_line(struct shortcut *shortcut, enum op_kind kind,
                                                   uint64_t line)
{
    return &shortcut->lines[kind % SHORTCUT_TABLES][line % SHORTCUT_LINES];
}

static inline struct shortcut_entry *shortcut_page(struct shortcut *shortcut, enum op_kind kind,
                                                   uint64_t page)
{
    return &shortcut->pages[kind % SHORTCUT_TABLES][page % SHORTCUT_PAGES];
}

static inline void shortcut_drop(struct shortcut_entry *entry, uint64_t key)
{
    entry->key = entry->key == key ? 0 : entry->key;
}

/* For a first-level line that has gone, or is no longer dirty. */
static inline void shortcut_drop_line(struct shortcut *shortcut, uint64_t address, unsigned bytes)
{
    uint64_t line = address >> shortcut->shift, end = (address + bytes) >> shortcut->shift;
    do {
        shortcut_drop(shortcut_line(shortcut, OP_LOAD, line), shortcut_key(OP_LOAD, line));
        shortcut_drop(shortcut_line(shortcut, OP_STORE, line), shortcut_key(OP_STORE, line));
        shortcut_drop(shortcut_line(shortcut, OP_FETCH, line), shortcut_key(OP_FETCH, line));
    } while (++line < end);
}

static inline void shortcut_drop_page(struct shortcut *shortcut, uint64_t page)
{
    shortcut_drop(shortcut_page(shortcut, OP_LOAD, page), shortcut_key(OP_LOAD, page));
    shortcut_drop(shortcut_page(shortcut, OP_STORE, page), shortcut_key(OP_STORE, page));
}

#endif
