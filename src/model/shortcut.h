/* Most accesses hit the first level and the TLB, and all that they change is two stamps. The
 * shortcut remembers where those stamps are, in a direct-mapped table, so that such an access takes
 * one comparison whatever the geometry and the policy. A second table finds a page's stamp alone.
 *
 * An entry is made only when an access of its kind would do nothing else, and is dropped as soon as
 * that stops being so. Dropping one is always safe. */
#ifndef LINEFILL_MODEL_SHORTCUT_H
#define LINEFILL_MODEL_SHORTCUT_H

#include "model/code.h"

enum {
    SHORTCUT_LINES = 8192, /* few are in use; with 2,048 an eighth of sqlite3's blocks collided */
    SHORTCUT_PAGE_BITS = 10,
    SHORTCUT_PASSING = 256,
    SHORTCUT_USERS = 128
};

/* A key is an access with its size and low address bits cleared, so no key is this. */
#define NO_KEY UINT64_MAX

struct stamps {
    uint64_t *line;
    uint64_t *page;
};

struct shortcut_line {
    _Alignas(32) uint64_t key;
    struct stamps stamps;
};

struct shortcut_page {
    uint64_t key;
    uint64_t *stamp;
};

/* A set of line entries, by pairs. */
struct shortcut_users {
    uint64_t words_in_use;
    uint64_t bits[SHORTCUT_LINES / 2 / 64];
};

struct shortcut {
    struct shortcut_line lines[SHORTCUT_LINES + 1]; /* the last never has a key */
    struct shortcut_page pages[1 << SHORTCUT_PAGE_BITS];
    struct shortcut_users users[SHORTCUT_USERS]; /* of each TLB way's stamp, by its address */
    unsigned shift;                              /* of the shortest first-level line */
    uint64_t unused_stamp;                       /* where a use changes nothing: FIFO, or no TLB */
    /* Line entries that last only until the first level has turned over. */
    uint16_t passing[SHORTCUT_PASSING];
    unsigned passing_count;
    unsigned evictions;
};

static inline unsigned shortcut_shift(const struct machine *machine)
{
    const struct machine_level *data = &machine->levels[data_level(machine)];
    const struct machine_level *fetch = &machine->levels[fetch_level(machine)];
    return __builtin_ctz(fetch->size ? MIN(data->line, fetch->line) : data->line);
}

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

/* Whatever else was in the line's places goes too, which costs less than looking. */
static inline void shortcut_drop_line_at(struct shortcut *shortcut, enum level level,
                                         uint64_t address, unsigned shift)
{
    if (level != LEVEL_L1I) {
        shortcut->lines[shortcut_line_place(address | access_shape(OP_LOAD, 1), shift)].key =
            NO_KEY;
        shortcut->lines[shortcut_line_place(address | access_shape(OP_STORE, 1), shift)].key =
            NO_KEY;
    }
    if (level != LEVEL_L1D)
        shortcut->lines[shortcut_line_place(address | access_shape(OP_FETCH, 1), shift)].key =
            NO_KEY;
}

/* For a first-level line that has gone, or is no longer dirty. */
static inline void shortcut_drop_line(struct shortcut *shortcut, enum level level, uint64_t address,
                                      unsigned bytes)
{
    shortcut->evictions++;
    for (uint64_t at = address; at < address + bytes; at += 1U << shortcut->shift)
        shortcut_drop_line_at(shortcut, level, at, shortcut->shift);
}

static inline struct shortcut_users *shortcut_users_of(struct shortcut *shortcut,
                                                       const uint64_t *page_stamp)
{
    return &shortcut->users[(uintptr_t)page_stamp / sizeof *page_stamp % SHORTCUT_USERS];
}

static inline void shortcut_add_line(struct shortcut *shortcut, size_t place, uint64_t key,
                                     struct stamps stamps)
{
    struct shortcut_users *users = shortcut_users_of(shortcut, stamps.page);
    if (stamps.page != &shortcut->unused_stamp) {
        users->bits[place / 2 / 64] |= UINT64_C(1) << place / 2 % 64;
        users->words_in_use |= UINT64_C(1) << place / 2 / 64;
    }
    shortcut->lines[place].key = key;
    shortcut->lines[place].stamps = stamps;
}

/* For a TLB way that is given up. It held `pages` pages from `first`. */
void shortcut_drop_pages(struct shortcut *shortcut, const uint64_t *stamp, uint64_t first,
                         unsigned pages);

/* For every page that the range touches. */
void shortcut_drop_range(struct shortcut *shortcut, uint64_t start, uint64_t bytes);

#endif
