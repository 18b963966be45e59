#include "model/tuned.h"

#include "model/plain.h"

/* What the loops keep in registers.
 *
 * An access's stamps are written only after the next has been looked up. Hosts that guard against
 * speculative store bypass, as clouds do, hold each load until every older store has its address,
 * and these addresses come late. */
struct runner {
    struct shortcut *shortcut;
    uint64_t line_mask;
    uint64_t now;
    struct stamps owed;
    unsigned shift;
};

static ALWAYS_INLINE struct stamps no_stamps(struct shortcut *shortcut)
{
    return (struct stamps){&shortcut->unused_stamp, &shortcut->unused_stamp};
}

static ALWAYS_INLINE struct runner start(struct hierarchy *h, struct caches *core,
                                         struct batch *batch)
{
    struct shortcut *shortcut = &core->shortcut;
    h->core = core;
    h->batch = batch;
    return (struct runner){shortcut, shortcut_line_mask(shortcut->shift), h->clock,
                           no_stamps(shortcut), shortcut->shift};
}

static ALWAYS_INLINE void owe(struct runner *runner, struct stamps stamps)
{
    *runner->owed.line = ++runner->now;
    *runner->owed.page = ++runner->now;
    runner->owed = stamps;
}

static ALWAYS_INLINE void pause_runner(struct runner *runner, struct hierarchy *h)
{
    owe(runner, no_stamps(runner->shortcut));
    h->clock = runner->now;
}

static ALWAYS_INLINE bool take_shortcut(struct runner *runner, uint64_t access)
{
    const struct shortcut_line *line =
        &runner->shortcut->lines[shortcut_line_place(access, runner->shift)];
    if (G_UNLIKELY(line->key != (access & runner->line_mask)))
        return false;
    owe(runner, line->stamps);
    return true;
}

HOT_LOOP void tuned_run(struct hierarchy *h, struct caches *core, struct batch *batch,
                        uint32_t first, uint32_t end)
{
    struct runner runner = start(h, core, batch);
    for (size_t place = first; place < end; place++) {
        if (!take_shortcut(&runner, batch->accesses[place])) {
            pause_runner(&runner, h);
            plain_take(h, place);
            runner.now = h->clock;
        }
    }
    pause_runner(&runner, h);
}

static __attribute__((noinline)) void take_alone(struct hierarchy *h, uint64_t access,
                                                 const uint64_t *shape)
{
    struct batch *batch = h->batch;
    batch->accesses[0] = access;
    batch->access_ids[0] = shape - CODE_AT(h->code, shapes, uint64_t, 0);
    batch->event_count = 0;
    plain_take(h, 0);
}

static ALWAYS_INLINE void stream_access(struct runner *runner, struct hierarchy *h,
                                        uint64_t address, const uint64_t *shape)
{
    uint64_t access = access_address(address) | *shape;
    if (!take_shortcut(runner, access)) {
        pause_runner(runner, h);
        take_alone(h, access, shape);
        runner->now = h->clock;
    }
}

/* A block's one or two fetches have their places worked out already, and no pages to stamp. */
static ALWAYS_INLINE void stream_fetches(struct runner *runner, struct hierarchy *h,
                                         const struct outline *outline, const uint64_t *shapes,
                                         const uint64_t *data_shapes)
{
    const struct shortcut_line *first = &runner->shortcut->lines[outline->fetch_places[0]];
    const struct shortcut_line *last = &runner->shortcut->lines[outline->fetch_places[1]];
    if (G_LIKELY(outline->fetches - 1U < 2 && first->key == shapes[0] &&
                 last->key == data_shapes[-1])) {
        owe(runner, (struct stamps){first->stamps.line, last->stamps.line});
        return;
    }
    for (; shapes < data_shapes; shapes++)
        stream_access(runner, h, 0, shapes);
}

HOT_LOOP const uint64_t *tuned_stream(struct hierarchy *h, struct caches *core, struct batch *batch,
                                      const uint64_t *words, const uint64_t *end, unsigned watch)
{
    const struct outline *outlines = code_outline(h->code, 0);
    const uint64_t *all_shapes = CODE_AT(h->code, shapes, uint64_t, 0);
    uint32_t known = h->code->outlines->len;
    uint64_t *runs = counts_runs(batch->counts, known);
    struct runner runner = start(h, core, batch);
    while (words < end && !batch_is_full(batch)) {
        uint32_t id = stream_argument(*words), length = (uint32_t)*words;
        const struct outline *outline = &outlines[id];
        /* Any other type makes `length` too large. */
        if (G_UNLIKELY(id >= known || length != outline->words || length >= (size_t)(end - words) ||
                       outline->watch & watch))
            break;
        const uint64_t *shapes = all_shapes + outline->first_access,
                       *shape = shapes + outline->fetches;
        stream_fetches(&runner, h, outline, shapes, shape);
        runs[id]++;
        batch->instructions += outline->instructions;
        batch->access_count += outline->fetches + outline->addresses;
        batch->blocks[batch->block_count++] = id;
        for (const uint64_t *stop = ++words + outline->addresses; words < stop;)
            stream_access(&runner, h, *words++, shape++);
        if (outline->watch >= WATCH_CALL) {
            bool returns = outline->watch & WATCH_RETURN;
            batch->transfers[batch->transfer_count] = (struct transfer){words[0], words[returns]};
            batch->transfer_marks[batch->transfer_count++] =
                (batch->block_count - 1) << TRANSFER_PLACE_SHIFT | outline->watch;
            words += 1 + returns;
        }
    }
    pause_runner(&runner, h);
    batch->event_count = 0;
    return words;
}

void tuned_end_batch(struct caches *core)
{
    struct shortcut *shortcut = &core->shortcut;
    if (shortcut->evictions < core->data->cache.sets * core->data->cache.ways / 2 &&
        shortcut->passing_count < SHORTCUT_PASSING)
        return;
    shortcut->evictions = 0;
    while (shortcut->passing_count > 0)
        shortcut->lines[shortcut->passing[--shortcut->passing_count]].key = NO_KEY;
}
