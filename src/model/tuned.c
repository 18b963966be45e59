#include "model/tuned.h"

#include "model/plain.h"

/* What the loops keep in registers.
 *
 * An access's stamps are written only after the next has been looked up. Their addresses come late,
 * and a CPU may hold a load until older stores have theirs. */
struct runner {
    struct shortcut *shortcut;
    uint64_t now;
    struct stamps owed;
    unsigned shift;
};

static ALWAYS_INLINE struct stamps no_stamps(struct shortcut *shortcut)
{
    return (struct stamps){&shortcut->unused_stamp, &shortcut->unused_stamp};
}

static ALWAYS_INLINE struct runner resume(const struct hierarchy *h, unsigned shift)
{
    return (struct runner){&h->core->shortcut, h->clock, no_stamps(&h->core->shortcut), shift};
}

static ALWAYS_INLINE void owe(struct runner *runner, struct stamps stamps)
{
    *runner->owed.line = *runner->owed.page = ++runner->now;
    runner->owed = stamps;
}

static ALWAYS_INLINE void suspend(struct runner *runner, struct hierarchy *h)
{
    owe(runner, no_stamps(runner->shortcut));
    h->clock = runner->now;
}

/* `place` is from the access's own size and kind. */
static ALWAYS_INLINE bool take_shortcut(struct runner *runner, uint64_t access, size_t place)
{
    const struct shortcut_line *line = &runner->shortcut->lines[place];
    if (G_UNLIKELY(line->key != (access & shortcut_line_mask(runner->shift))))
        return false;
    owe(runner, line->stamps);
    return true;
}

HOT_LOOP void tuned_run(struct hierarchy *h, struct caches *core, struct batch *batch,
                        uint32_t first, uint32_t end)
{
    h->core = core;
    h->batch = batch;
    struct runner runner = resume(h, core->shortcut.shift);
    for (size_t place = first; place < end; place++) {
        uint64_t access = batch->accesses[place];
        if (!take_shortcut(&runner, access, shortcut_line_place(access, runner.shift))) {
            suspend(&runner, h);
            plain_take(h, place, access, batch->access_ids[place]);
            runner.now = h->clock;
        }
    }
    suspend(&runner, h);
}

static ALWAYS_INLINE void stream_access(struct runner *runner, struct hierarchy *h,
                                        uint64_t address, const uint64_t *shape)
{
    size_t place = ((address + (*shape >> ACCESS_SIZE_SHIFT)) >> runner->shift) % SHORTCUT_LINES;
    /* Stray bits above the address could match only a line of another kind, in another place. */
    if (!take_shortcut(runner, address | *shape, place)) {
        suspend(runner, h);
        plain_take_unlisted(h, access_address(address) | *shape,
                            shape - CODE_AT(h->code, shapes, uint64_t, 0));
        runner->now = h->clock;
    }
}

/* A block's one or two fetches have their places worked out already, and no pages to stamp. Two
 * lines in a row are in different sets, so one time serves both. */
static ALWAYS_INLINE void stream_fetches(struct runner *runner, struct hierarchy *h,
                                         const struct outline *outline, const uint64_t *shapes,
                                         const uint64_t *data_shapes)
{
    const struct shortcut_line *first = &runner->shortcut->lines[outline->fetch_places[0]];
    const struct shortcut_line *last = &runner->shortcut->lines[outline->fetch_places[1]];
    if (G_LIKELY(first->key == shapes[0] && last->key == data_shapes[-1])) {
        owe(runner, (struct stamps){first->stamps.line, last->stamps.line});
        return;
    }
    for (; shapes < data_shapes; shapes++)
        stream_access(runner, h, access_address(*shapes), shapes);
}

static ALWAYS_INLINE void note_transfer(struct batch *batch, const uint32_t *block,
                                        const uint64_t *words, unsigned watch)
{
    batch->transfers[batch->transfer_count] =
        (struct transfer){words[0], words[watch >= WATCH_RETURN]};
    batch->transfer_marks[batch->transfer_count++] =
        (block - batch->blocks) << TRANSFER_PLACE_SHIFT | watch;
}

static ALWAYS_INLINE const uint64_t *stream(struct hierarchy *h, const uint64_t *words,
                                            const uint64_t *end, unsigned watch, unsigned shift)
{
    struct batch *batch = h->batch;
    const struct outline *outlines = code_outline(h->code, 0);
    const uint64_t *all_shapes = CODE_AT(h->code, shapes, uint64_t, 0);
    uint32_t known = h->code->outlines->len, instructions = 0;
    uint64_t *runs = counts_runs(batch->counts, known);
    uint32_t *block = batch->blocks + batch->block_count, *full = batch->blocks + BATCH_BLOCKS;
    struct runner runner = resume(h, shift);
    for (; words < end && block < full; block++) {
        uint32_t id = stream_argument(*words), length = (uint32_t)*words;
        const struct outline *outline = &outlines[id];
        /* Any other type makes `length` too large. */
        if (G_UNLIKELY(id >= known || length != outline->words || length >= (size_t)(end - words) ||
                       outline->watch & watch))
            break;
        const uint64_t *addresses = words + 1,
                       *shapes = all_shapes + outline->first_access + outline->fetches;
        words = addresses + length;
        *block = id;
        runs[id]++;
        instructions += outline->instructions;
        if (outline->watch >= WATCH_CALL)
            note_transfer(batch, block, addresses + outline->addresses, outline->watch);
        size_t count = outline->addresses;
        stream_fetches(&runner, h, outline, shapes - outline->fetches, shapes);
        for (size_t i = 0; i < count; i++)
            stream_access(&runner, h, addresses[i], &shapes[i]);
    }
    suspend(&runner, h);
    batch->block_count = block - batch->blocks;
    batch->instructions += instructions;
    return words;
}

HOT_LOOP static const uint64_t *stream_usual(struct hierarchy *h, const uint64_t *words,
                                             const uint64_t *end)
{
    return stream(h, words, end, 0, PLAIN_SHIFT);
}

const uint64_t *tuned_stream(struct hierarchy *h, struct caches *core, struct batch *batch,
                             const uint64_t *words, const uint64_t *end, unsigned watch)
{
    h->core = core;
    h->batch = batch;
    h->access = 0;
    const uint64_t *stop = !watch && core->shortcut.shift == PLAIN_SHIFT
                               ? stream_usual(h, words, end)
                               : stream(h, words, end, watch, core->shortcut.shift);
    batch->event_count = 0;
    return stop;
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
