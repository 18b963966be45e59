#include "model/analysis/analysis.h"

#include "model/analysis/attribution.h"
#include "model/analysis/timeline.h"
#include "model/memory/hierarchy.h"

#include <string.h>

struct analysis {
    const struct code *code;
    struct call_tree tree;
    GTree *suspended_stacks;
    struct address_space space;
    struct attribution attribution;
    struct timeline timeline;
    GHashTable *threads; /* struct thread_calls, by number */
    /* A thread's last batch may still be waiting when it ends, but only one for each CPU. */
    uint32_t ended[MAX_CORES];
    unsigned ended_count;
};

static void free_thread(void *thread)
{
    shadow_destroy(&((struct thread_calls *)thread)->shadow);
    g_free(thread);
}

struct analysis *analysis_new(const struct code *code, bool exact)
{
    struct analysis *analysis = g_new0(struct analysis, 1);
    analysis->code = code;
    analysis->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
    analysis->suspended_stacks = suspended_stacks_new();
    call_tree_init(&analysis->tree);
    space_init(&analysis->space);
    attribution_init(&analysis->attribution, code->machine, exact);
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    g_hash_table_unref(analysis->threads);
    g_tree_unref(analysis->suspended_stacks);
    call_tree_destroy(&analysis->tree);
    space_destroy(&analysis->space);
    attribution_destroy(&analysis->attribution);
    g_free(analysis);
}

static void end_thread(struct analysis *analysis, uint32_t thread)
{
    uint32_t *oldest = &analysis->ended[analysis->ended_count++ % MAX_CORES];
    g_hash_table_remove(analysis->threads, GUINT_TO_POINTER(*oldest));
    *oldest = thread;
}

static void add_allocator_call(struct analysis *analysis, struct batch *batch, uint32_t allocator,
                               const uint64_t *payload)
{
    struct allocator_call call = {
        batch->block_count, allocator, payload[0], {payload[1], payload[2], payload[3]}};
    g_array_append_val(batch->allocator_calls, call);
    analysis->space.sees_allocations = true;
}

void analysis_read_message(struct analysis *analysis, struct batch *batch, const uint64_t *message)
{
    enum stream_type type = stream_type(*message);
    uint32_t argument = stream_argument(*message), words = stream_words(*message);
    const struct stream_range *range = (const struct stream_range *)(message + 1);
    if (type == STREAM_ALLOCATOR && words == 4 && argument <= ALLOCATOR_FREE)
        add_allocator_call(analysis, batch, argument, message + 1);
    else if (type == STREAM_THREAD_STACK && words == 2)
        space_add_stack(&analysis->space, *range, argument);
    else if (type == STREAM_THREAD_END)
        end_thread(analysis, argument);
    else if (type == STREAM_MAP && !(argument & MAPPED_COPY))
        space_map(&analysis->space, *range, ((const struct stream_map *)range)->path);
    else if (type == STREAM_MEMORY && argument == MEMORY_UNMAPPED)
        space_unmap(&analysis->space, *range);
}

void analysis_add_program(struct analysis *analysis, const struct model_program *program)
{
    space_add_program(&analysis->space, program);
}

static struct thread_calls *thread_of(struct analysis *analysis, uint32_t number)
{
    struct thread_calls *thread = g_hash_table_lookup(analysis->threads, GUINT_TO_POINTER(number));
    if (!thread) {
        thread = g_new0(struct thread_calls, 1);
        shadow_init(&thread->shadow);
        g_hash_table_insert(analysis->threads, GUINT_TO_POINTER(number), thread);
    }
    return thread;
}

void analysis_enter_handler(struct analysis *analysis, uint32_t thread, uint64_t stack,
                            uint32_t site)
{
    shadow_enter_handler(&thread_of(analysis, thread)->shadow, stack, site);
}

void analysis_add_batch(struct analysis *analysis, const struct batch *batch, double weight,
                        bool is_counted)
{
    struct call_tracker tracker = {.code = analysis->code,
                                   .tree = &analysis->tree,
                                   .suspended_stacks = analysis->suspended_stacks,
                                   .space = &analysis->space,
                                   .thread = thread_of(analysis, batch->thread),
                                   .batch = batch};
    struct stretch stretch = {.instructions = batch->instructions};
    shadow_reserve(&tracker.thread->shadow, batch->transfer_count);
    if (weight > 0) {
        const struct progress *whole = &batch->progress[batch->block_count - 1];
        stretch.timed = weight * batch->instructions;
        stretch.busy = weight * (double)(whole->elapsed - whole->stalled);
        stretch.stalled = weight * (double)whole->stalled;
        attribution_sample_batch(&analysis->attribution, &tracker, weight);
    }
    call_tracker_advance(&tracker, batch->block_count);
    if (is_counted)
        timeline_add(&analysis->timeline, stretch);
}

struct location analysis_locate(struct analysis *analysis, uint64_t address)
{
    return space_locate(&analysis->space, address, false);
}

const struct space_object *analysis_object(const struct analysis *analysis, uint32_t id)
{
    return space_object(&analysis->space, id);
}

const struct access_samples *analysis_samples(const struct analysis *analysis, uint32_t site,
                                              uint32_t object)
{
    const struct keyed_array *touches = &analysis->attribution.touches;
    const uint64_t *place = int_map_find(&touches->places, (uint64_t)site << 32 | object);
    return place ? &g_array_index(touches->elements, struct record_touch, *place - 1).seen : NULL;
}

void analysis_forget(struct analysis *analysis)
{
    bool exact = analysis->attribution.exact;
    attribution_destroy(&analysis->attribution);
    attribution_init(&analysis->attribution, analysis->code->machine, exact);
    analysis->timeline = (struct timeline){0};
}

/* Puts each call and object once, before the first record that needs it. */
struct reporter {
    const struct analysis *analysis;
    uint32_t image;
    const struct record_sink *sink;
    bool *call_is_out;
    bool *object_is_out;
};

static void put(const struct reporter *reporter, enum record_kind kind, const void *record,
                size_t bytes)
{
    reporter->sink->put(reporter->sink->context, reporter->image, kind, record, bytes);
}

static struct record_place place_of(const struct reporter *reporter, uint32_t site)
{
    const struct site *held = CODE_AT(reporter->analysis->code, sites, struct site, site);
    return (struct record_place){held->mapping, held->address};
}

static void put_call(const struct reporter *reporter, uint32_t id)
{
    const struct call_node *nodes = (struct call_node *)reporter->analysis->tree.nodes->data;
    while (id >= CALL_FIRST && !reporter->call_is_out[id]) {
        uint32_t outermost = id;
        while (nodes[outermost].caller >= CALL_FIRST &&
               !reporter->call_is_out[nodes[outermost].caller])
            outermost = nodes[outermost].caller;
        struct record_call call = {outermost, nodes[outermost].caller,
                                   place_of(reporter, nodes[outermost].site)};
        put(reporter, RECORD_CALL, &call, sizeof call);
        reporter->call_is_out[outermost] = true;
    }
}

static void put_object(const struct reporter *reporter, uint32_t id)
{
    if (reporter->object_is_out[id])
        return;
    reporter->object_is_out[id] = true;
    const struct address_space *space = &reporter->analysis->space;
    const struct space_object *object = space_object(space, id);
    size_t room = MIN(strlen(object->text) + 1, RECORD_MAX_BYTES - sizeof(struct record_object));
    g_autofree struct record_object *record = g_malloc(sizeof *record + room);
    bool is_untracked = id == SPACE_OTHER && !space->sees_allocations;
    *record = (struct record_object){.id = id,
                                     .kind = is_untracked ? OBJECT_UNTRACKED : object->kind,
                                     .call = object->call,
                                     .thread = object->thread,
                                     .address = object->address,
                                     .bytes = object->most_held,
                                     .blocks = object->blocks,
                                     .block_bytes = object->block_bytes};
    g_strlcpy(record->text, object->text, room);
    put_call(reporter, object->call);
    put(reporter, RECORD_OBJECT, record, sizeof *record + room);
}

static void put_times(const struct reporter *reporter, const GArray *times)
{
    for (guint i = 0; i < times->len; i++) {
        struct record_time time = g_array_index(times, struct record_time, i);
        time.place = place_of(reporter, time.place.address);
        put_call(reporter, time.call);
        put(reporter, RECORD_TIME, &time, sizeof time);
    }
}

static void put_touches(const struct reporter *reporter, const GArray *touches)
{
    for (guint i = 0; i < touches->len; i++) {
        struct record_touch touch = g_array_index(touches, struct record_touch, i);
        touch.place = place_of(reporter, touch.place.address);
        put_object(reporter, touch.object);
        put(reporter, RECORD_TOUCH, &touch, sizeof touch);
    }
}

static void put_contentions(const struct reporter *reporter, const GArray *contentions)
{
    for (guint i = 0; i < contentions->len; i++) {
        struct record_contention one = g_array_index(contentions, struct record_contention, i);
        one.victim.place = place_of(reporter, one.victim.place.address);
        one.writer.place = place_of(reporter, one.writer.place.address);
        put_object(reporter, one.victim.object);
        put_object(reporter, one.writer.object);
        put(reporter, RECORD_CONTENTION, &one, sizeof one);
    }
}

void analysis_report(const struct analysis *analysis, uint32_t image,
                     const struct record_sink *sink)
{
    g_autofree bool *calls = g_new0(bool, analysis->tree.nodes->len);
    g_autofree bool *objects = g_new0(bool, analysis->space.objects->len);
    struct reporter reporter = {analysis, image, sink, calls, objects};
    timeline_report(&analysis->timeline, image, sink);
    put_times(&reporter, analysis->attribution.times.elements);
    put_touches(&reporter, analysis->attribution.touches.elements);
    put_contentions(&reporter, analysis->attribution.contentions.elements);
}
