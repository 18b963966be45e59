#include "model/what_if/replay.h"

#include "model/memory/general_path.h"
#include "model/memory/tlb.h"
#include "model/timing/core.h"
#include "model/timing/line_lifetime.h"

#include <string.h>

struct replay {
    struct code *code;
    struct hierarchy *original;
    struct hierarchy hierarchy;
    struct core_caches *caches;
    struct core *core;
    struct counts counts; /* are never read */
    uint32_t prefetch_block;

    /* The current run. */
    const struct excerpt *excerpt;
    const struct change *change;
    ticks *times;
    unsigned lines[SOURCE_COUNT];  /* that the timed blocks read from each */
    uint32_t places[BATCH_BLOCKS]; /* in the excerpt, of the batch's blocks */
    struct batch batch;
};

/* A prefetch takes two more instructions, to fetch an index and to make the address. */
static uint32_t add_prefetch_block(struct code *code)
{
    g_autofree struct block_builder *builder = g_new(struct block_builder, 1);
    g_autofree uint64_t *message = g_new(uint64_t, 1 + STREAM_MAX_PAYLOAD);
    const enum op_kind kinds[] = {OP_SIMPLE, OP_SIMPLE, OP_PREFETCH};
    unsigned slot = SLOT_NONE;
    block_begin(builder, 0, BLOCK_NOT_FETCHED);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        block_add_instruction(builder, 0);
        slot = block_add_op(builder, kinds[i], kinds[i] == OP_PREFETCH, slot, SLOT_NONE, SLOT_NONE);
    }
    uint32_t id = code->blocks->len;
    code_add_block(code, id, message + 1, block_encode(builder, id, ENDS_PLAIN, message) - 1);
    return id;
}

struct replay *replay_new(struct code *code, struct hierarchy *original)
{
    struct replay *replay = g_new0(struct replay, 1);
    replay->code = code;
    replay->original = original;
    replay->prefetch_block = add_prefetch_block(code);
    hierarchy_init(&replay->hierarchy, code->machine, code,
                   &(struct model_options){.portable = original->options.portable});
    replay->caches = hierarchy_add_core(&replay->hierarchy);
    replay->core = core_new(code->machine);
    batch_init(&replay->batch);
    replay->batch.counts = &replay->counts;
    return replay;
}

void replay_free(struct replay *replay)
{
    if (!replay)
        return;
    batch_destroy(&replay->batch);
    counts_clear(&replay->counts);
    g_free(replay->core);
    hierarchy_destroy(&replay->hierarchy);
    g_free(replay);
}

static const struct access_change *change_at(const struct replay *replay, uint32_t access)
{
    static const struct access_change none;
    return replay->change ? &replay->change->accesses[access] : &none;
}

static void empty_caches(struct replay *replay)
{
    struct core_caches *caches = replay->caches;
    for (int level = 0; level < LEVEL_COUNT; level++) {
        if (caches->levels[level]) {
            tag_array_empty(&caches->levels[level]->array);
            tag_array_empty(&caches->levels[level]->prefetcher.keys);
        }
    }
    tag_array_empty(&caches->dtlb);
    tag_array_empty(&caches->stlb);
    l0_filter_drop_range(caches->filter, 0, UINT64_MAX);
    pages_destroy(&replay->hierarchy.pages);
    replay->hierarchy.pages = (struct page_table){0};
}

static void mark_huge_pages(struct replay *replay)
{
    struct page_table *pages = &replay->hierarchy.pages, *original = &replay->original->pages;
    for (uint32_t access = 0; access < replay->excerpt->access_count; access++) {
        const struct access_change *change = change_at(replay, access);
        uint64_t address = access_address(replay->excerpt->accesses[access]);
        if (change->is_huge || (original->has_huge && pages_span(original, address)->huge))
            pages->has_huge = pages_span(pages, change->address ? change->address : address)->huge =
                true;
    }
}

/* The levels below hold it too, unless they are exclusive. */
static void load_line(struct replay *replay, uint64_t address, unsigned level)
{
    struct cache *holder = level < LEVEL_COUNT ? replay->caches->levels[level] : NULL;
    struct address at = address_of(&replay->hierarchy, address);
    for (struct cache *cache = holder; cache; cache = cache->next)
        if (cache == holder || !cache->is_exclusive)
            tag_array_use(&cache->array, set_of(cache, cache->filter, at),
                          address >> cache->line_shift, ++replay->hierarchy.clock);
}

static void load_page(struct replay *replay, uint64_t address, enum page_place place)
{
    struct core_caches *caches = replay->caches;
    uint64_t key =
        tlb_key(&replay->hierarchy, address, pages_span(&replay->hierarchy.pages, address));
    if (place <= IN_DTLB && caches->dtlb.tags)
        tag_array_use(&caches->dtlb, tag_array_set(&caches->dtlb, key), key,
                      ++replay->hierarchy.clock);
    if (place <= IN_STLB && caches->stlb.tags)
        tag_array_use(&caches->stlb, tag_array_set(&caches->stlb, key), key,
                      ++replay->hierarchy.clock);
}

/* A page's entries are a 512th of its size, so the last level is taken to hold them. */
static void load_page_tables(struct replay *replay, uint64_t number)
{
    unsigned last = replay->caches->levels[LEVEL_L3] ? LEVEL_L3 : LEVEL_L2;
    load_line(replay, PAGE_TABLE_ADDRESS + number * PAGE_TABLE_ENTRY_BYTES, last);
    load_line(replay, HOST_TABLE_ADDRESS + number * PAGE_TABLE_ENTRY_BYTES, last);
}

/* What is used first goes in last, so that it is the last to be pushed out. */
static void load_residents(struct replay *replay, const struct residency *residency)
{
    for (guint i = residency->lines->len; i-- > 0;) {
        const struct resident_line *line =
            &g_array_index(residency->lines, struct resident_line, i);
        load_line(replay, line->address, line->level);
    }
    for (guint i = residency->pages->len; i-- > 0;) {
        const struct resident_page *page =
            &g_array_index(residency->pages, struct resident_page, i);
        load_page(replay, page->address, page->place);
    }
}

static void load_changed(struct replay *replay, const struct residency *residency)
{
    struct int_map loaded = {0};
    for (uint32_t access = 0; access < replay->excerpt->access_count; access++) {
        const struct access_change *change = change_at(replay, access);
        uint64_t address = access_address(replay->excerpt->accesses[access]);
        if (change->is_huge) {
            load_page(replay, address, change->page_place);
            load_page_tables(replay, HUGE_KEY | address / MACHINE_HUGE_PAGE);
        }
        if (!change->address || (*int_map_get(&loaded, change->address >> residency->line_shift))++)
            continue;
        load_line(replay, change->address, change->level);
        load_page(replay, change->address, change->page_place);
        load_page_tables(replay, change->address >> residency->page_shift);
    }
    int_map_clear(&loaded);
}

/* The original's lines have been judged already. */
static void expire_moved_lines(struct replay *replay)
{
    struct batch *batch = &replay->batch;
    if (!replay->change || replay->change->reuse_time == 0)
        return;
    for (struct event *event = batch->events; event < batch->events + batch->event_count; event++) {
        bool is_moved =
            event->type != EVENT_WALK_READ && event->address - MOVED_DATA < MOVED_DATA_BYTES;
        event->idle = is_moved ? (float)replay->change->reuse_time : 0;
    }
    struct access_rate rate = {(double)replay->change->pace / TICKS_PER_CYCLE, 1};
    line_lifetime_expire(&rate, replay->code->machine, batch);
}

static bool is_timed(const struct replay *replay, uint32_t place)
{
    uint32_t count = replay->excerpt->block_count;
    return place >= count / REPLAY_HEAD && place < count - count / REPLAY_TAIL;
}

static void count_lines(struct replay *replay)
{
    const struct batch *batch = &replay->batch;
    uint32_t block = 0;
    for (const struct event *event = batch->events; event < batch->events + batch->event_count;
         event++) {
        while (block + 1 < batch->block_count && batch->progress[block].accesses <= event->access)
            block++;
        bool is_read = event->type == EVENT_DEMAND || event->type == EVENT_BACKGROUND;
        replay->lines[event->source] += is_read && is_timed(replay, replay->places[block]);
    }
}

/* So short a run can live on what was prefetched during the warm-up, and outrun a link. */
static void hold_to_bandwidth(struct replay *replay)
{
    uint32_t count = replay->excerpt->block_count;
    ticks least = 0, whole = 0;
    for (unsigned source = 0; source < SOURCE_COUNT; source++)
        least = later(least, replay->lines[source] * replay->core->memory.links[source].per_line);
    for (uint32_t place = 0; place < count; place++)
        whole += replay->times[place];
    for (uint32_t place = 0; whole > 0 && whole < least && place < count; place++)
        replay->times[place] = replay->times[place] * least / whole;
}

static void time_batch(struct replay *replay)
{
    struct batch *batch = &replay->batch;
    core_time(replay->core, replay->code, batch, (struct sample){.weight = 1});
    for (uint32_t i = 0; i < batch->block_count; i++) {
        uint32_t place = replay->places[i];
        if (is_timed(replay, place))
            replay->times[place] +=
                batch->progress[i].elapsed - (i ? batch->progress[i - 1].elapsed : 0);
    }
    count_lines(replay);
    batch_empty(batch);
}

static void run_batch(struct replay *replay)
{
    hierarchy_run(&replay->hierarchy, replay->caches, &replay->batch, 0, replay->batch.access_count,
                  true);
    hierarchy_end_batch(replay->caches);
    expire_moved_lines(replay);
    time_batch(replay);
}

static void add_block(struct replay *replay, uint32_t id, uint32_t place, bool is_mispredicted)
{
    struct batch *batch = &replay->batch;
    replay->places[batch->block_count] = place;
    batch->mispredicted[batch->block_count] = is_mispredicted;
    batch->blocks[batch->block_count++] = id;
}

static void add_access(struct batch *batch, uint64_t access, uint32_t id)
{
    batch->accesses[batch->access_count] = access;
    batch->access_ids[batch->access_count++] = id;
}

static void copy_block(struct replay *replay, uint32_t place)
{
    const struct excerpt *excerpt = replay->excerpt;
    add_block(replay, excerpt->blocks[place], place, excerpt->mispredicted[place]);
    for (uint32_t access = excerpt_first_access(excerpt, place);
         access < excerpt->progress[place].accesses; access++) {
        const struct access_change *change = change_at(replay, access);
        uint64_t made = excerpt->accesses[access];
        if (change->address)
            made = change->address |
                   access_shape(access_kind(made), MAX(access_bytes(made) >> change->is_halved, 1));
        add_access(&replay->batch, made, excerpt->access_ids[access]);
    }
}

static void run_if_full(struct replay *replay)
{
    if (replay->batch.block_count == BATCH_BLOCKS || replay->batch.access_count >= BATCH_ACCESSES)
        run_batch(replay);
}

static void add_prefetches(struct replay *replay, uint32_t place)
{
    uint32_t id = code_layout(replay->code, replay->prefetch_block)->first_access;
    for (uint32_t access = excerpt_first_access(replay->excerpt, place);
         access < replay->excerpt->progress[place].accesses; access++) {
        uint64_t address = change_at(replay, access)->prefetched;
        if (!address)
            continue;
        add_block(replay, replay->prefetch_block, place, false);
        add_access(&replay->batch, address | access_shape(OP_PREFETCH, 1), id);
        run_if_full(replay);
    }
}

static void begin(struct replay *replay, const struct excerpt *excerpt, const struct change *change,
                  ticks *times)
{
    replay->excerpt = excerpt;
    replay->change = change;
    memset(replay->lines, 0, sizeof replay->lines);
    replay->times = memset(times, 0, excerpt->block_count * sizeof *times);
}

/* In place, so that the core's inner loop needs no case for it. The caller restores them. */
static void cut_dependencies(struct uop *uops, unsigned count, const struct change *change)
{
    for (struct uop *uop = uops; uop < uops + count; uop++)
        for (uint16_t *source = uop->sources; source < uop->sources + OP_SOURCES; source++)
            if (*source < SLOT_FIRST_OP && change->is_cut[*source])
                *source = SLOT_NONE;
}

void replay_run(struct replay *replay, const struct excerpt *excerpt,
                const struct residency *residency, const struct change *change, ticks *times)
{
    begin(replay, excerpt, change, times);
    empty_caches(replay);
    mark_huge_pages(replay);
    load_residents(replay, residency);
    if (change)
        load_changed(replay, residency);

    const struct block *hot = code_block(replay->code, excerpt->hot_block);
    struct uop *uops = CODE_AT(replay->code, uops, struct uop, hot->first_uop);
    g_autofree struct uop *uncut = g_memdup2(uops, hot->uop_count * sizeof *uops);
    if (change)
        cut_dependencies(uops, hot->uop_count, change);
    for (uint32_t place = 0; place < excerpt->block_count; place++) {
        add_prefetches(replay, place);
        copy_block(replay, place);
        run_if_full(replay);
    }
    run_batch(replay);
    hold_to_bandwidth(replay);
    memcpy(uops, uncut, hot->uop_count * sizeof *uops);
}

void replay_events(struct replay *replay, const struct excerpt *excerpt,
                   const struct change *change, ticks *times)
{
    begin(replay, excerpt, change, times);
    for (uint32_t place = 0; place < excerpt->block_count; place++)
        copy_block(replay, place);
    for (uint32_t i = 0; i < excerpt->event_count; i++)
        if (excerpt->events[i].access < excerpt->access_count &&
            !change_at(replay, excerpt->events[i].access)->is_private)
            batch_add_event(&replay->batch, excerpt->events[i]);
    time_batch(replay);
}
