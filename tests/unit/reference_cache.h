/* The reference model's set-associative array, written to be read rather than to be fast: each set
 * has a list of its ways by age, and the bits of a PLRU tree. */
#ifndef LINEFILL_TESTS_REFERENCE_CACHE_H
#define LINEFILL_TESTS_REFERENCE_CACHE_H

#include "machine/machine.h"

#include <glib.h>

struct plain_way {
    bool valid;
    bool dirty;
    bool prefetched; /* and not used since */
    unsigned prefetched_by;
    uint64_t key;
    struct plain_set *set;
};

struct plain_set {
    struct plain_way *ways;
    GQueue by_age;    /* newest first */
    bool *goes_right; /* a bit for each node of the tree, under the first way of its right half */
};

struct plain_cache {
    struct plain_set *sets;
    unsigned set_count;
    unsigned way_count;
    enum replacement replacement;
    uint64_t draws;
};

void plain_init(struct plain_cache *cache, unsigned sets, unsigned ways,
                enum replacement replacement);
void plain_destroy(struct plain_cache *cache);

/* `index` chooses the set. NULL if `key` is not there. */
struct plain_way *plain_find(const struct plain_cache *cache, uint64_t index, uint64_t key);

void plain_touch(const struct plain_cache *cache, struct plain_way *way);

/* Puts a clean `key` in its set, and returns what that way held before. */
struct plain_way plain_insert(struct plain_cache *cache, uint64_t index, uint64_t key);

/* Touches `key` if it is there, and else inserts it. Returns whether it was there. */
bool plain_use(struct plain_cache *cache, uint64_t key);

#endif
