#include "model/plain.h"

#include "model/access.h"
#include "model/levels.h"

/* One access to one line of a first level. */
struct touch {
    struct node *node;
    enum op_kind kind; /* a load, a store or a fetch, which have the numbers of their causes */
    uint64_t address;
    uint64_t line;
    uint64_t *set;
};

_Static_assert((int)OP_LOAD == CAUSE_LOAD && (int)OP_STORE == CAUSE_STORE &&
                   (int)OP_FETCH == CAUSE_FETCH,
               "a plain access's kind is its cause");

static ALWAYS_INLINE void finish_touch(struct hierarchy *h, struct touch touch, uint64_t *way)
{
    *way |= touch.kind == OP_STORE ? TAG_DIRTY : 0;
    access_remember(h, touch.node, touch.kind, touch.address, way);
}

static ALWAYS_INLINE void prefetch_set(struct hierarchy *h, const struct node *node,
                                       uint64_t address)
{
    const struct cache *cache = &node->cache;
    const uint64_t *set = levels_set(h, node, address);
    __builtin_prefetch(&cache->prints[cache_place(cache, set)]);
    for (size_t way = 0; way < MIN(cache->ways, NARROW_WAYS); way += NARROW_WAYS / 2) {
        __builtin_prefetch(set + way);
        __builtin_prefetch(cache_stamp(cache, set + way));
    }
}

static ALWAYS_INLINE bool take_near_miss(struct hierarchy *h, struct touch touch, uint32_t place)
{
    struct node *node = touch.node, *next = node->next;
    struct batch *batch = h->batch;
    struct counts *counts = batch->counts;
    uint64_t next_line = touch.address >> next->line_shift;
    uint64_t *below = cache_find(&next->cache, levels_set(h, next, touch.address), next_line);
    struct row *row = counts_find_row(counts, code_access_site(h->code, batch->access_ids[place]));
    uint64_t victim, *way = cache_victim(&node->cache, touch.set, &victim);
    if (!below && next->next)
        prefetch_set(h, next->next, touch.address);
    if (!below || !row || (*below | victim) & TAG_PREFETCHED)
        return false;

    h->access = place;
    h->row = row;
    uint32_t latency = h->latency[next->level];
    batch_add_event(batch, (struct event){touch.address, latency, place, EVENT_DEMAND, node->level,
                                          next->level});
    batch->pressure += latency;
    row->pressure[stall_of(next->level)] += latency;
    counts_add(counts, row, node->metrics + TALLY_MISSES_BY + touch.kind);
    counts_add(counts, row, node->metrics + TALLY_FILLS_BY + touch.kind);
    counts_add(counts, row, next->metrics + TALLY_ACCESSES_BY + touch.kind);
    *h->page_stamp = ++h->clock;
    cache_touch(&next->cache, below, h->clock);
    if (G_UNLIKELY(kinds_follows(&node->kinds, touch.line)))
        tally(h, node, kinds_use(&node->kinds, touch.line, true));
    if (G_UNLIKELY(kinds_follows(&next->kinds, next_line)))
        kinds_use(&next->kinds, next_line, true);
    uint64_t tag = cache_tag(touch.line);
    cache_put(&node->cache, way, tag, h->clock);
    if (victim && !(victim & TAG_DIRTY)) {
        counts_add(counts, row, node->metrics + TALLY_EVICTIONS);
        shortcut_drop_line(node->shortcut, node->level, cache_key(victim) << node->line_shift,
                           node->spec->line);
    } else if (victim) {
        levels_evict(h, node, victim);
    }
    if (G_LIKELY(*way == tag))
        finish_touch(h, touch, way);
    else if (touch.kind == OP_STORE)
        levels_write_through(h, node, touch.address,
                             access_last_byte(batch->accesses[place]) + 1 - touch.address, false);
    if (node->spec->prefetch != PREFETCH_NONE)
        levels_prefetch_after(h, (struct lesson){node, touch.address});
    return true;
}

/* False, with nothing changed, if the access is not a plain one. */
static ALWAYS_INLINE bool take_plain(struct hierarchy *h, struct caches *core, uint32_t place)
{
    uint64_t access = h->batch->accesses[place], page_key = shortcut_page_key(access);
    const struct shortcut_page *page = &core->shortcut.pages[shortcut_page_place(page_key)];
    struct touch touch = {.kind = access_kind(access), .address = access_address(access)};
    touch.node = touch.kind == OP_FETCH ? core->fetch : core->data;
    if (touch.kind > OP_FETCH || page->key != page_key || !touch.node->is_plain)
        return false;
    touch.line = touch.address >> touch.node->line_shift;
    if (touch.line != access_last_byte(access) >> touch.node->line_shift ||
        touch.address == STREAM_NO_ACCESS)
        return false;
    h->page_stamp = page->stamp;
    touch.set = cache_set(&touch.node->cache, touch.line);
    uint64_t *way = cache_find(&touch.node->cache, touch.set, touch.line);
    if (!way)
        return take_near_miss(h, touch, place);
    if (*way & TAG_PREFETCHED)
        return false;
    if (kinds_follows(&touch.node->kinds, touch.line))
        kinds_use(&touch.node->kinds, touch.line, true);
    *h->page_stamp = *cache_stamp(&touch.node->cache, way) = ++h->clock;
    finish_touch(h, touch, way);
    return true;
}

HOT_LOOP void plain_take(struct hierarchy *h, uint32_t place)
{
    if (h->core_count > 1 || h->marked_ranges->len || !take_plain(h, h->core, place))
        access_take(h, place);
}
