#include "model/plain.h"

#include "model/access.h"
#include "model/levels.h"

_Static_assert((int)OP_LOAD == CAUSE_LOAD && (int)OP_STORE == CAUSE_STORE &&
                   (int)OP_FETCH == CAUSE_FETCH,
               "a plain access's kind is its cause");

/* One access to one line of a first level. */
struct touch {
    struct node *node;
    enum op_kind kind;
    uint64_t address;
    uint64_t line;
    uint8_t print;
    size_t set; /* the place of its first way */
    uint64_t *page_stamp;
};

static bool has_usual_shape(const struct node *node)
{
    uint32_t sets = node->cache.sets;
    return node->line_shift == PLAIN_SHIFT && sets > 1 && !(sets & (sets - 1)) &&
           node->cache.search.is_narrow;
}

bool plain_suits(const struct hierarchy *h, const struct node *node)
{
    const struct machine_level *spec = node->spec;
    return spec->replacement == REPLACE_LRU && !spec->write_through && spec->allocate &&
           shortcut_shift(h->machine) == PLAIN_SHIFT && has_usual_shape(node) && node->next &&
           has_usual_shape(node->next) && node->next->spec->inclusion != INCLUSION_EXCLUSIVE;
}

static ALWAYS_INLINE size_t set_of(const struct cache *cache, uint64_t index)
{
    return (index & (cache->sets - 1)) * cache->ways;
}

/* The line's place, or -1. */
static ALWAYS_INLINE ptrdiff_t find(const struct cache *cache, size_t set, struct touch touch)
{
    uint64_t likely =
        ways_match_narrow(&cache->search, &cache->prints[set], cache->ways, touch.print);
    for (likely &= cache->way_bits; likely; likely &= likely - 1)
        if (G_LIKELY(cache_key(cache->tags[set + __builtin_ctzll(likely)]) == touch.line))
            return set + __builtin_ctzll(likely);
    return -1;
}

static ALWAYS_INLINE void use(struct hierarchy *h, struct touch touch, size_t place, uint64_t tag,
                              bool is_followed)
{
    struct node *node = touch.node;
    struct stamps stamps = {&node->cache.stamps[place], touch.page_stamp};
    node->cache.tags[place] = tag | (touch.kind == OP_STORE ? TAG_DIRTY : 0);
    *stamps.line = *stamps.page = ++h->clock;
    access_remember(h, node->shortcut, touch.address | access_shape(touch.kind, 1), stamps,
                    is_followed, PLAIN_SHIFT);
}

static ALWAYS_INLINE bool take_hit(struct hierarchy *h, struct touch touch, size_t place)
{
    uint64_t tag = touch.node->cache.tags[place];
    if (tag & TAG_PREFETCHED)
        return false;
    bool is_followed = kinds_follows(&touch.node->kinds, touch.line);
    if (G_UNLIKELY(is_followed))
        kinds_use(&touch.node->kinds, touch.line, true);
    use(h, touch, place, tag, is_followed);
    return true;
}

static ALWAYS_INLINE bool take_miss(struct hierarchy *h, struct touch touch, uint32_t id,
                                    bool is_listed)
{
    struct node *node = touch.node, *next = node->next;
    uint32_t site = code_access_site(h->code, id);
    struct row *row = counts_find_row(h->batch->counts, site);
    uint64_t index = next->is_physical ? levels_frame_index(h, next, touch.address) : touch.line;
    ptrdiff_t below = find(&next->cache, set_of(&next->cache, index), touch);
    if (below < 0) {
        levels_expect(next->next, index);
        return false;
    }
    size_t place =
        touch.set + node->cache.search.oldest(&node->cache.stamps[touch.set], node->cache.ways);
    uint64_t victim = node->cache.tags[place];
    /* Only an inclusive level is sure to take a dirty victim with no further effects. */
    if (!row || !victim || (next->cache.tags[below] | victim) & TAG_PREFETCHED ||
        (victim & TAG_DIRTY &&
         (next->spec->inclusion != INCLUSION_INCLUSIVE || next->spec->write_through)))
        return false;

    h->row = row;
    row->plain_misses[touch.kind]++;
    h->batch->pressure += h->latency[next->level];
    if (is_listed)
        batch_add_event(h->batch, (struct event){touch.address, h->latency[next->level], h->access,
                                                 EVENT_DEMAND, node->level, next->level});
    cache_touch(&next->cache, &next->cache.tags[below], ++h->clock);
    bool is_followed = kinds_follows(&node->kinds, touch.line);
    if (G_UNLIKELY(is_followed))
        tally(h, node, kinds_use(&node->kinds, touch.line, true));
    if (G_UNLIKELY(kinds_follows(&next->kinds, touch.line)))
        kinds_use(&next->kinds, touch.line, true);
    shortcut_drop_line_at(node->shortcut, node->level, cache_key(victim) << PLAIN_SHIFT,
                          PLAIN_SHIFT);
    node->shortcut->evictions++;
    node->cache.prints[place] = touch.print;
    use(h, touch, place, cache_tag(touch.line), is_followed);
    if (victim & TAG_DIRTY)
        levels_write_back(h, node, cache_key(victim) << PLAIN_SHIFT);
    if (node->spec->prefetch != PREFETCH_NONE &&
        !prefetcher_shrugs(&node->prefetcher, site, touch.address))
        levels_prefetch_after(h, (struct lesson){node, touch.address});
    return true;
}

/* False, with nothing changed, if the access is not a plain one. */
static ALWAYS_INLINE bool take_plain(struct hierarchy *h, uint64_t access, uint32_t id,
                                     bool is_listed)
{
    struct caches *core = h->core;
    uint64_t page_key = shortcut_page_key(access);
    const struct shortcut_page *page = &core->shortcut.pages[shortcut_page_place(page_key)];
    struct touch touch = {
        .kind = access_kind(access), .address = access_address(access), .page_stamp = page->stamp};
    touch.node = core->plain[touch.kind];
    touch.line = touch.address >> PLAIN_SHIFT;
    if (!touch.node || page->key != page_key ||
        touch.line != access_last_byte(access) >> PLAIN_SHIFT || touch.address == STREAM_NO_ACCESS)
        return false;
    touch.print = cache_print(touch.line);
    touch.set = set_of(&touch.node->cache, touch.line);
    ptrdiff_t place = find(&touch.node->cache, touch.set, touch);
    return place < 0 ? take_miss(h, touch, id, is_listed) : take_hit(h, touch, place);
}

HOT_LOOP void plain_take(struct hierarchy *h, uint32_t place, uint64_t access, uint32_t id)
{
    h->access = place;
    if (!take_plain(h, access, id, true))
        access_take(h, place);
}

HOT_LOOP void plain_take_unlisted(struct hierarchy *h, uint64_t access, uint32_t id)
{
    struct batch *batch = h->batch;
    batch->event_count = 0;
    if (take_plain(h, access, id, false))
        return;
    batch->accesses[0] = access;
    batch->access_ids[0] = id;
    access_take(h, 0);
}

void plain_spell_out(const struct hierarchy *h, struct counts *counts)
{
    for (uint32_t site = 0; site < h->code->sites->len; site++) {
        struct row *row = counts_find_row(counts, site);
        for (enum op_kind kind = OP_LOAD; row && kind <= OP_FETCH; kind++) {
            const struct node *node = kind == OP_FETCH ? h->cores[0]->fetch : h->cores[0]->data;
            uint64_t misses = row->plain_misses[kind];
            if (misses == 0)
                continue;
            counts_add_many(counts, row, node->metrics + TALLY_MISSES_BY + kind, misses);
            counts_add_many(counts, row, node->metrics + TALLY_FILLS_BY + kind, misses);
            counts_add_many(counts, row, node->metrics + TALLY_EVICTIONS, misses);
            counts_add_many(counts, row, node->next->metrics + TALLY_ACCESSES_BY + kind, misses);
            row->pressure[stall_of(node->next->level)] += misses * h->latency[node->next->level];
            row->plain_misses[kind] = 0;
        }
    }
}
