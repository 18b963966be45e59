#include "model/analysis/ranges.h"

/* Ranges that overlap are equal, so that a lookup finds any that is in the way. */
static int compare(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    const struct range *a = left, *b = right;
    return (a->start >= b->end) - (a->end <= b->start);
}

void ranges_init(struct ranges *ranges, struct loss_listener listener)
{
    *ranges = (struct ranges){g_tree_new_full(compare, NULL, g_free, NULL), NULL, listener};
}

void ranges_destroy(struct ranges *ranges)
{
    g_tree_unref(ranges->tree);
}

static void insert(struct ranges *ranges, struct range range)
{
    if (range.start >= range.end)
        return;
    struct range *kept = g_memdup2(&range, sizeof range);
    g_tree_insert(ranges->tree, kept, kept);
}

void ranges_clear(struct ranges *ranges, uint64_t start, uint64_t end)
{
    const struct range wanted = {.start = start, .end = end};
    for (struct range *met; start < end && (met = g_tree_lookup(ranges->tree, &wanted));) {
        struct range before = *met, after = *met;
        if (met->is_live && ranges->listener.lose)
            ranges->listener.lose(ranges->listener.context, met->owner,
                                  MIN(met->end, end) - MAX(met->start, start));
        g_tree_remove(ranges->tree, met);
        ranges->latest = NULL;
        before.end = start;
        after.start = end;
        insert(ranges, before);
        insert(ranges, after);
    }
}

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, uint32_t owner)
{
    struct range added = {start, end, start, owner, true}, *old = ranges_find(ranges, start);
    if (old && !old->is_live && old->start == start && old->end == end) {
        *old = added;
        return;
    }
    ranges_clear(ranges, start, end);
    insert(ranges, added);
}

struct range *ranges_find(struct ranges *ranges, uint64_t address)
{
    struct range *range = ranges->latest;
    if (range && address >= range->start && address < range->end)
        return range;
    range = g_tree_lookup(ranges->tree, &(struct range){.start = address, .end = address + 1});
    ranges->latest = range ? range : ranges->latest;
    return range;
}
