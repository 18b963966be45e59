/* The reference model's set-associative array, written to be read rather than to be fast: each set
 * has a list of its ways by age, and the bits of a PLRU tree. */
#ifndef LINEFILL_TESTS_REFERENCE_CACHE_H
#define LINEFILL_TESTS_REFERENCE_CACHE_H

#include "machine/machine.h"

#include <glib.h>

struct naive_way {
    bool valid;
    bool dirty;
    bool prefetched; /* and not used since */
    unsigned prefetched_by;
    uint64_t key;
    struct naive_set *set;
};

struct naive_set {
    struct naive_way *ways;
    GQueue by_age;    /* newest first */
    bool *goes_right; /* a bit for each node of the tree, under the first way of its right half */
};

struct naive_cache {
    struct naive_set *sets;
    unsigned set_count;
    unsigned way_count;
    enum replacement replacement;
    uint64_t draws;
};

void naive_init(struct naive_cache *cache, unsigned sets, unsigned ways,
                enum replacement replacement);
void naive_destroy(struct naive_cache *cache);

/* `index` chooses the set. NULL if `key` is not there. */
struct naive_way *naive_find(const struct naive_cache *cache, uint64_t index, uint64_t key);

void naive_touch(const struct naive_cache *cache, struct naive_way *way);

/* Puts a clean `key` in its set, and returns what that way held before. */
struct naive_way naive_insert(struct naive_cache *cache, uint64_t index, uint64_t key);

/* Touches `key` if it is there, and else inserts it. Returns whether it was there. */
bool naive_use(struct naive_cache *cache, uint64_t key);

#endif
