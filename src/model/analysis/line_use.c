#include "model/analysis/line_use.h"

enum { EARLY_PART = 4, MASK_SHIFT = 6 }; /* the first quarter of a batch; 64 bits */

static struct followed_line *place_of(struct line_use *use, uint64_t line)
{
    return &use->lines[(line ^ line / FOLLOWED_LINES) % FOLLOWED_LINES];
}

void line_use_follow(struct line_use *use, const struct batch *batch, const struct event *event,
                     uint32_t touch, double weight)
{
    uint64_t line = event->address >> use->line_shift;
    struct followed_line *followed = place_of(use, line);
    if (followed->line || event->access > batch->access_count / EARLY_PART ||
        line != access_address(batch->accesses[event->access]) >> use->line_shift)
        return;
    *followed = (struct followed_line){line + 1, event->access, batch->access_count,
                                       0,        touch,         (float)weight};
    use->count++;
}

static void find_refetches(struct line_use *use, const struct batch *batch)
{
    for (const struct event *e = batch->events; e < batch->events + batch->event_count; e++) {
        uint64_t line = e->address >> use->line_shift;
        struct followed_line *followed = place_of(use, line);
        if (followed->line == line + 1 && line_use_begins(use, e) && e->access > followed->from)
            followed->until = MIN(followed->until, e->access);
    }
}

static unsigned grain_shift(const struct line_use *use)
{
    return MAX(use->line_shift, MASK_SHIFT) - MASK_SHIFT;
}

static void mark(const struct line_use *use, struct followed_line *followed, uint32_t place,
                 uint64_t access)
{
    uint64_t base = (followed->line - 1) << use->line_shift, size = 1U << use->line_shift;
    if (place < followed->from || place >= followed->until || access_kind(access) == OP_PREFETCH)
        return;
    unsigned first = (MAX(access_address(access), base) - base) >> grain_shift(use);
    unsigned last = MIN(access_last_byte(access) - base, size - 1) >> grain_shift(use);
    followed->used |= (UINT64_MAX << first) & (UINT64_MAX >> (63 - last));
}

static void find_uses(struct line_use *use, const struct batch *batch)
{
    unsigned shift = use->line_shift;
    for (uint32_t place = 0; place < batch->access_count; place++) {
        uint64_t access = batch->accesses[place];
        uint64_t line = access_address(access) >> shift, last = access_last_byte(access) >> shift;
        if (UNLIKELY(place_of(use, line)->line == line + 1))
            mark(use, place_of(use, line), place, access);
        if (UNLIKELY(last != line) && place_of(use, last)->line == last + 1)
            mark(use, place_of(use, last), place, access);
    }
}

void line_use_finish(struct line_use *use, const struct batch *batch,
                     void (*found)(void *context, uint32_t touch, double weight, double share),
                     void *context)
{
    if (use->count == 0)
        return;
    find_refetches(use, batch);
    find_uses(use, batch);
    double grains = 1U << (use->line_shift - grain_shift(use));
    for (struct followed_line *at = use->lines; at < use->lines + FOLLOWED_LINES; at++) {
        if (at->line && at->used)
            found(context, at->touch, at->weight, __builtin_popcountll(at->used) / grains);
        at->line = 0;
    }
    use->count = 0;
}
