#include "reference_cache.h"

#include "model/table.h"

void plain_init(struct plain_cache *cache, unsigned sets, unsigned ways,
                enum replacement replacement)
{
    *cache = (struct plain_cache){g_new0(struct plain_set, sets), sets, ways, replacement, 0};
    for (struct plain_set *set = cache->sets; set < cache->sets + sets; set++) {
        set->ways = g_new0(struct plain_way, ways);
        set->goes_right = g_new0(bool, ways);
        for (unsigned way = 0; way < ways; way++)
            g_queue_push_head(&set->by_age, &set->ways[way]);
    }
}

void plain_destroy(struct plain_cache *cache)
{
    for (unsigned i = 0; i < cache->set_count; i++) {
        g_free(cache->sets[i].ways);
        g_free(cache->sets[i].goes_right);
        g_queue_clear(&cache->sets[i].by_age);
    }
    g_free(cache->sets);
}

struct plain_way *plain_find(const struct plain_cache *cache, uint64_t index, uint64_t key)
{
    struct plain_way *ways = cache->sets[index % cache->set_count].ways;
    for (unsigned way = 0; way < cache->way_count; way++)
        if (ways[way].valid && ways[way].key == key)
            return &ways[way];
    return NULL;
}

static void make_newest(const struct plain_cache *cache, struct plain_way *way)
{
    struct plain_set *set = way->set;
    g_queue_remove(&set->by_age, way);
    g_queue_push_head(&set->by_age, way);
    for (unsigned first = 0, end = cache->way_count; end - first > 1;) {
        unsigned middle = (first + end) / 2;
        bool is_left = way < set->ways + middle;
        set->goes_right[middle] = is_left;
        *(is_left ? &end : &first) = middle;
    }
}

void plain_touch(const struct plain_cache *cache, struct plain_way *way)
{
    if (cache->replacement != REPLACE_FIFO)
        make_newest(cache, way);
}

static struct plain_way *follow_tree(const struct plain_cache *cache, const struct plain_set *set)
{
    unsigned first = 0, end = cache->way_count;
    while (end - first > 1) {
        unsigned middle = (first + end) / 2;
        *(set->goes_right[middle] ? &first : &end) = middle;
    }
    return &set->ways[first];
}

static struct plain_way *choose_way(struct plain_cache *cache, struct plain_set *set)
{
    for (unsigned way = 0; way < cache->way_count; way++)
        if (!set->ways[way].valid)
            return &set->ways[way];
    if (cache->replacement == REPLACE_PLRU)
        return follow_tree(cache, set);
    if (cache->replacement == REPLACE_RANDOM)
        return &set->ways[(uint32_t)scramble(++cache->draws) % cache->way_count];
    return g_queue_peek_tail(&set->by_age);
}

struct plain_way plain_insert(struct plain_cache *cache, uint64_t index, uint64_t key)
{
    struct plain_set *set = &cache->sets[index % cache->set_count];
    struct plain_way *way = choose_way(cache, set), before = *way;
    *way = (struct plain_way){.valid = true, .key = key, .set = set};
    make_newest(cache, way);
    return before;
}

bool plain_use(struct plain_cache *cache, uint64_t key)
{
    struct plain_way *way = plain_find(cache, key, key);
    if (way)
        plain_touch(cache, way);
    else
        plain_insert(cache, key, key);
    return way != NULL;
}
