#include "model/cache.h"

#include "model/table.h"

#include <glib.h>
#include <sys/mman.h>

static size_t bytes_of(const struct cache *cache)
{
    return (size_t)cache->sets * cache->ways * 2 * sizeof *cache->words;
}

void cache_init(struct cache *cache, uint32_t sets, uint32_t ways, enum replacement replacement,
                bool portable)
{
    *cache = (struct cache){.sets = sets,
                            .ways = ways,
                            .replacement = replacement,
                            .search = way_search_for(ways, portable)};
    /* Fresh pages are aligned and zeroed, and cost nothing until a set is used. */
    cache->words =
        mmap(NULL, bytes_of(cache), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (cache->words == MAP_FAILED)
        g_error("out of memory for a cache of %u sets of %u ways", sets, ways);
    madvise(cache->words, bytes_of(cache), MADV_HUGEPAGE);
}

void cache_destroy(struct cache *cache)
{
    if (cache->words)
        munmap(cache->words, bytes_of(cache));
}

static uint64_t newest(const uint64_t *stamps, uint32_t ways)
{
    uint64_t most = 0;
    for (uint32_t way = 0; way < ways; way++)
        most = MAX(most, stamps[way]);
    return most;
}

static uint32_t tree_victim(const uint64_t *stamps, uint32_t ways)
{
    uint32_t first = 0;
    while (ways > 1) {
        uint32_t left = ways / 2;
        bool go_right = newest(stamps + first, left) > newest(stamps + first + left, ways - left);
        first += go_right ? left : 0;
        ways = go_right ? ways - left : left;
    }
    return first;
}

uint64_t *cache_victim(struct cache *cache, uint64_t *set)
{
    const uint64_t *stamps = set + cache->ways;
    uint32_t way = cache->search.oldest(stamps, cache->ways);
    if (cache->replacement == REPLACE_PLRU && set[way])
        way = tree_victim(stamps, cache->ways);
    else if (cache->replacement == REPLACE_RANDOM && set[way])
        way = (uint32_t)scramble(++cache->draws) % cache->ways;
    return set + way;
}
