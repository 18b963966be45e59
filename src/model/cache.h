/* A set-associative array of keys: a cache's lines, a TLB's pages, a prefetcher's streams.
 *
 * A way keeps its place, and has a stamp for its last use, or for its arrival under FIFO. Every
 * policy fills a free way first. Tree PLRU needs no bits of its own: each node of the tree points
 * away from the half that was used last, which the stamps tell. */
#ifndef LINEFILL_MODEL_CACHE_H
#define LINEFILL_MODEL_CACHE_H

#include "machine/machine.h"
#include "model/ways.h"

#include <stddef.h>

enum { TAG_DIRTY = 1, TAG_PREFETCHED = 2, TAG_VALID = TAG_FLAGS + 1, TAG_KEY_SHIFT = 8 };

struct cache {
    uint64_t *words; /* set by set: its tags, then its stamps */
    uint32_t sets;
    uint32_t ways;
    enum replacement replacement;
    struct way_search search;
    uint64_t draws; /* of the random policy */
};

void cache_init(struct cache *cache, uint32_t sets, uint32_t ways, enum replacement replacement,
                bool portable);
void cache_destroy(struct cache *cache);

/* The tags of the set that `index` falls in. A way is a pointer to its tag. */
static inline uint64_t *cache_set(const struct cache *cache, uint64_t index)
{
    uint32_t sets = cache->sets;
    size_t set = sets & (sets - 1) ? index % sets : index & (sets - 1);
    return cache->words + set * 2 * cache->ways;
}

static inline uint64_t cache_tag(uint64_t key)
{
    return key << TAG_KEY_SHIFT | TAG_VALID;
}

static inline uint64_t cache_key(uint64_t tag)
{
    return tag >> TAG_KEY_SHIFT;
}

static inline uint64_t *cache_find(const struct cache *cache, uint64_t *set, uint64_t key)
{
    int way = cache->search.match(set, cache->ways, cache_tag(key));
    return way < 0 ? NULL : set + way;
}

/* A number for the way, under 2 * sets * ways, for arrays kept beside the cache. */
static inline size_t cache_place(const struct cache *cache, const uint64_t *way)
{
    return way - cache->words;
}

static inline void cache_touch(const struct cache *cache, uint64_t *way, uint64_t now)
{
    if (cache->replacement != REPLACE_FIFO)
        way[cache->ways] = now;
}

/* The way that the policy gives up next. */
uint64_t *cache_victim(struct cache *cache, uint64_t *set);

/* `now` is above 0. */
static inline void cache_put(const struct cache *cache, uint64_t *way, uint64_t tag, uint64_t now)
{
    way[0] = tag;
    way[cache->ways] = now;
}

static inline void cache_remove(const struct cache *cache, uint64_t *way)
{
    cache_put(cache, way, 0, 0);
}

#endif
