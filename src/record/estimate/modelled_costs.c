#include "record/estimate/modelled_costs.h"

#include "profile/build/attribution_samples.h"
#include "record/estimate/code_key.h"
#include "record/estimate/scaling.h"
#include "window/regions.h"

#include <string.h>

enum { MOST_OBJECTS = 4096, MOST_TOUCHES = 1 << 16, MOST_CONTENTIONS = 1 << 12 };
enum { MOST_TRIALS = 4096 }; /* later windows add none */
enum { MOST_MIXES = 64, LONGEST_INSTRUCTION_BYTES = 15 };

struct window_results {
    struct modelled_costs *modelled;
    const struct window *window;
    unsigned weight;
    GArray *instructions;
    GHashTable *object_ids; /* from the model's to the image's, plus 1 */
    uint64_t instruction_count;
    bool takes_trials;
};

static guint touch_hash(const void *data)
{
    const struct record_touch *touch = data;
    return g_int64_hash(&touch->place.address) + 40503 * touch->object;
}

static gboolean touch_equal(const void *left, const void *right)
{
    const struct record_touch *a = left, *b = right;
    return a->place.address == b->place.address && a->object == b->object;
}

static guint contention_hash(const void *data)
{
    return g_int64_hash(&((const struct record_contention *)data)->victim.place.address);
}

static gboolean contention_equal(const void *left, const void *right)
{
    const struct record_contention *a = left, *b = right;
    return a->victim.place.address == b->victim.place.address &&
           a->writer.place.address == b->writer.place.address &&
           a->victim.object == b->victim.object && a->is_true == b->is_true;
}

static GArray *instructions_new(guint room)
{
    return g_array_sized_new(FALSE, FALSE, sizeof(struct modelled_instruction), room);
}

static void instructions_free(GArray *instructions)
{
    for (guint i = 0; i < instructions->len; i++)
        cost_free(g_array_index(instructions, struct modelled_instruction, i).cost);
    g_array_unref(instructions);
}

struct modelled_costs *modelled_costs_new(void)
{
    struct modelled_costs *modelled = g_new(struct modelled_costs, 1);
    *modelled = (struct modelled_costs){
        .references = 1,
        .instructions = instructions_new(0),
        g_ptr_array_new_with_free_func(g_free),
        g_hash_table_new_full(touch_hash, touch_equal, g_free, NULL),
        g_hash_table_new_full(contention_hash, contention_equal, g_free, NULL),
        g_ptr_array_new_with_free_func(g_free),
        g_ptr_array_new_with_free_func(window_mix_free),
        g_array_new(FALSE, FALSE, sizeof(struct edge))};
    g_mutex_init(&modelled->lock);
    return modelled;
}

struct modelled_costs *modelled_costs_ref(struct modelled_costs *modelled)
{
    modelled->references++;
    return modelled;
}

void modelled_costs_unref(struct modelled_costs *modelled)
{
    if (--modelled->references > 0)
        return;
    instructions_free(modelled->instructions);
    g_ptr_array_unref(modelled->objects);
    g_hash_table_unref(modelled->touches);
    g_hash_table_unref(modelled->contentions);
    g_ptr_array_unref(modelled->trials);
    g_ptr_array_unref(modelled->mixes);
    g_array_unref(modelled->edges);
    g_mutex_clear(&modelled->lock);
    g_free(modelled);
}

struct window_results *window_results_new(struct modelled_costs *modelled,
                                          const struct window *window, unsigned weight)
{
    struct window_results *results = g_new(struct window_results, 1);
    *results = (struct window_results){modelled,
                                       window,
                                       weight,
                                       instructions_new(0),
                                       .object_ids = g_hash_table_new(NULL, NULL),
                                       .takes_trials = modelled->trials->len < MOST_TRIALS};
    return results;
}

void window_results_free(struct window_results *results)
{
    instructions_free(results->instructions);
    g_hash_table_unref(results->object_ids);
    g_free(results);
}

static void to_key(const struct window_results *results, struct record_place *place)
{
    place->address = code_key_in_window(results->window, place->address);
}

static void add_cost(struct window_results *results, const struct record_cost *given, size_t bytes)
{
    union {
        struct record_cost cost;
        char bytes[RECORD_MAX_BYTES];
    } record;
    if (!given->address)
        return;
    memcpy(&record, given, bytes);
    record.cost.uncertainty = (struct uncertainty){0}; /* the samples' is far greater */
    for (uint32_t i = 0; i < record.cost.count; i++) {
        if (given->values[i].metric == METRIC_INSTRUCTIONS)
            results->instruction_count += given->values[i].value;
        record.cost.values[i].value *= results->weight;
    }
    union cost_room room;
    struct modelled_instruction added = {.key =
                                             code_key_in_window(results->window, given->address)};
    cost_merge(&added.cost, cost_pack_record(&record.cost, &room));
    g_array_append_val(results->instructions, added);
}

static bool is_same_object(const struct record_object *a, const struct record_object *b)
{
    return a->kind == b->kind && a->thread == b->thread && a->address == b->address &&
           strcmp(a->text, b->text) == 0;
}

static void add_object(struct window_results *results, const struct record_object *given,
                       size_t bytes)
{
    GPtrArray *objects = results->modelled->objects;
    g_autofree struct record_object *object = g_memdup2(given, bytes);
    if (object->kind == OBJECT_FILE && *object->text != '/')
        object->kind = OBJECT_HEAP;
    if (object->kind == OBJECT_HEAP && g_str_has_prefix(object->text, REGION_BLOCK_NAME))
        object->block_bytes = object->bytes;
    object->call = CALL_ROOT;
    object->id = 0;
    while (object->id < objects->len && !is_same_object(objects->pdata[object->id], object))
        object->id++;
    if (object->id == MOST_OBJECTS)
        return;
    g_hash_table_insert(results->object_ids, GUINT_TO_POINTER(given->id),
                        GUINT_TO_POINTER(object->id + 1));
    if (object->id == objects->len) {
        g_ptr_array_add(objects, g_steal_pointer(&object));
    } else {
        struct record_object *known = objects->pdata[object->id];
        known->bytes = MAX(known->bytes, object->bytes);
    }
}

static bool renumber(const struct window_results *results, uint32_t *object)
{
    *object = GPOINTER_TO_UINT(g_hash_table_lookup(results->object_ids, GUINT_TO_POINTER(*object)));
    return (*object)-- > 0;
}

static void add_touch(const struct window_results *results, struct record_touch touch)
{
    GHashTable *touches = results->modelled->touches;
    if (!renumber(results, &touch.object))
        return;
    to_key(results, &touch.place);
    access_samples_scale(&touch.seen, results->weight);
    struct record_touch *known = g_hash_table_lookup(touches, &touch);
    if (known)
        access_samples_add(&known->seen, &touch.seen);
    else if (g_hash_table_size(touches) < MOST_TOUCHES)
        g_hash_table_add(touches, g_memdup2(&touch, sizeof touch));
}

static void add_contention(const struct window_results *results, struct record_contention one)
{
    GHashTable *contentions = results->modelled->contentions;
    if (!renumber(results, &one.victim.object) || !renumber(results, &one.writer.object))
        return;
    to_key(results, &one.victim.place);
    to_key(results, &one.writer.place);
    one.misses *= results->weight;
    struct record_contention *known = g_hash_table_lookup(contentions, &one);
    if (known)
        known->misses += one.misses;
    else if (g_hash_table_size(contentions) < MOST_CONTENTIONS)
        g_hash_table_add(contentions, g_memdup2(&one, sizeof one));
}

static void add_trial(const struct window_results *results, const struct record_trial *given)
{
    g_autofree struct record_trial *trial = g_memdup2(given, trial_bytes(given->count));
    if (fix_is_for_data(trial->fix) && !renumber(results, &trial->object))
        return;
    to_key(results, &trial->place);
    to_key(results, &trial->detail.inner_loop);
    to_key(results, &trial->detail.outer_loop);
    for (unsigned i = 0; i < FIX_RELATED; i++)
        to_key(results, &trial->detail.related[i]);
    for (uint32_t i = 0; i < trial->count; i++) {
        to_key(results, &trial->blocks[i].place);
        trial->blocks[i].before *= results->weight;
        trial->blocks[i].after *= results->weight;
    }
    g_ptr_array_add(results->modelled->trials, g_steal_pointer(&trial));
}

/* Call paths and the timeline come from the samples. */
static void put(void *results, G_GNUC_UNUSED uint32_t image, enum record_kind kind,
                const void *record, size_t bytes)
{
    if (kind == RECORD_COST) {
        add_cost(results, record, bytes);
        return;
    }
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker =
        g_mutex_locker_new(&((struct window_results *)results)->modelled->lock);
    if (kind == RECORD_OBJECT)
        add_object(results, record, bytes);
    else if (kind == RECORD_TOUCH)
        add_touch(results, *(const struct record_touch *)record);
    else if (kind == RECORD_CONTENTION)
        add_contention(results, *(const struct record_contention *)record);
    else if (kind == RECORD_TRIAL && ((struct window_results *)results)->takes_trials)
        add_trial(results, record);
}

struct record_sink window_results_sink(struct window_results *results)
{
    return (struct record_sink){put, results};
}

static int by_key(const void *left, const void *right)
{
    const struct modelled_instruction *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

const struct modelled_instruction *modelled_at(const struct modelled_costs *modelled, uint64_t key)
{
    const GArray *all = modelled->instructions;
    return all->len ? bsearch(&(struct modelled_instruction){.key = key}, all->data, all->len,
                              sizeof(struct modelled_instruction), by_key)
                    : NULL;
}

const struct modelled_instruction *modelled_above(const struct modelled_costs *modelled,
                                                  const struct modelled_instruction *instruction)
{
    if (instruction == (struct modelled_instruction *)modelled->instructions->data)
        return NULL;
    const struct modelled_instruction *above = instruction - 1;
    uint64_t gap = instruction->key - above->key;
    bool adjoins = above->flow == FLOWS_ON ? gap <= LONGEST_INSTRUCTION_BYTES
                                           : above->flow != FLOWS_AWAY && gap == above->flow;
    return adjoins ? above : NULL;
}

/* Takes over `next`. */
static void append_merged(GArray *merged, struct modelled_instruction next)
{
    struct modelled_instruction *last =
        merged->len ? &g_array_index(merged, struct modelled_instruction, merged->len - 1) : NULL;
    if (!last || last->key != next.key) {
        g_array_append_val(merged, next);
        return;
    }
    cost_merge(&last->cost, next.cost);
    last->flow = MAX(last->flow, next.flow);
    cost_free(next.cost);
}

static void mark_block_ends(GArray *instructions, const struct window *window)
{
    const GArray *blocks = window->trace.blocks;
    for (guint i = 0; instructions->len && i < blocks->len; i++) {
        const struct trace_block *block = &g_array_index(blocks, struct trace_block, i);
        struct modelled_instruction key = {.key = code_key_in_window(window, block->address) +
                                                  block->bytes - block->last_bytes};
        struct modelled_instruction *last =
            bsearch(&key, instructions->data, instructions->len, sizeof key, by_key);
        bool goes_away = block->ending == ENDS_JUMP || block->ending == ENDS_INDIRECT ||
                         block->ending == ENDS_RETURN;
        if (!last)
            continue;
        last->flow = goes_away ? FLOWS_AWAY : block->last_bytes;
        last->is_system_call = block->ends_in_system_call;
    }
}

static void add_mix(const struct window_results *results, struct window_pace *later_pace)
{
    struct window_mix *mix = window_mix_new(results->window, results->weight, later_pace);
    const struct modelled_instruction *all =
        (struct modelled_instruction *)results->instructions->data;
    for (guint i = 0; i < results->instructions->len; i++) {
        float runs = (float)cost_value(all[i].cost, METRIC_INSTRUCTIONS) / (float)results->weight;
        window_mix_add(mix,
                       (struct mix_part){all[i].key, runs, runs,
                                         (float)all[i].cost->cycles / (float)results->weight},
                       i == 0 || all[i - 1].flow != FLOWS_ON || all[i].is_system_call);
    }
    GPtrArray *mixes = results->modelled->mixes;
    if (mixes->len == MOST_MIXES)
        g_ptr_array_remove_index(mixes, 0);
    if (mix->instructions > 0 && mix->cycles > 0)
        g_ptr_array_add(mixes, mix);
    else
        window_mix_free(mix);
}

/* Both are sorted. It takes over their costs, and frees them. */
static GArray *merge(GArray *old, GArray *added)
{
    GArray *merged = instructions_new(old->len + added->len);
    const struct modelled_instruction *a = (struct modelled_instruction *)old->data,
                                      *b = (struct modelled_instruction *)added->data;
    for (guint i = 0, j = 0; i < old->len || j < added->len;)
        append_merged(merged,
                      j == added->len || (i < old->len && a[i].key <= b[j].key) ? a[i++] : b[j++]);
    g_array_unref(old);
    g_array_unref(added);
    return merged;
}

uint64_t window_results_commit(struct window_results *results, struct window_pace *later_pace)
{
    struct modelled_costs *modelled = results->modelled;
    g_array_sort(results->instructions, by_key);
    results->instructions = merge(instructions_new(0), results->instructions); /* its threads' */
    mark_block_ends(results->instructions, results->window);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&modelled->lock);
    add_mix(results, later_pace);
    edges_add_window(modelled->edges, results->window, results->weight);
    modelled->instructions = merge(modelled->instructions, results->instructions);
    results->instructions = instructions_new(0);
    return results->instruction_count;
}
