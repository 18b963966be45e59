#include "record/image/image.h"

#include "record/code/code_pages.h"
#include "record/code/skid.h"
#include "record/code/unwind.h"
#include "record/estimate/code_key.h"

#include <string.h>
#include <sys/syscall.h>

/* These keep memory from growing with the length of the run. */
enum {
    MOST_THREADS = 1024,
    MOST_ENDED_THREADS = 16384,
    MOST_CALL_NODES = 1 << 16,
    MOST_TIMELINE = 4096,
    DEEPEST = 128
};

enum { WORTH_DECODING = 4 };   /* samples */
enum { COMPARED_BYTES = 128 }; /* too many for generated code to match a file's by chance */

static guint place_hash(const void *data)
{
    const struct place *place = data;
    return g_int64_hash(&place->address) + 0x9e3779b9U * place->thread;
}

static gboolean place_equal(const void *one, const void *other)
{
    const struct place *a = one, *b = other;
    return a->address == b->address && a->thread == b->thread && a->mapping == b->mapping &&
           a->exact == b->exact;
}

static guint call_hash(const void *data)
{
    const struct call_node *node = data;
    return g_int64_hash(&node->place.address) + 0x9e3779b9U * node->caller;
}

static gboolean call_equal(const void *one, const void *other)
{
    const struct call_node *a = one, *b = other;
    return a->caller == b->caller && a->place.address == b->place.address &&
           a->place.mapping == b->place.mapping && a->is_leaf == b->is_leaf;
}

static void clear_mapping(void *mapping)
{
    g_clear_pointer(&((struct image_mapping *)mapping)->file, code_file_release);
}

struct image *image_new(uint32_t number, uint32_t pid, uint32_t parent_pid, const char *command,
                        GHashTable *files)
{
    struct image *image = g_new(struct image, 1);
    *image = (struct image){.number = number,
                            .pid = pid,
                            .parent_pid = parent_pid,
                            .command = g_strdup(command),
                            .code_pages = code_pages_new(),
                            .files = files,
                            .mappings = g_array_new(false, false, sizeof(struct image_mapping)),
                            .threads = g_hash_table_new(NULL, NULL),
                            .ended_threads = g_hash_table_new(NULL, NULL),
                            .thread_names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                            .places = g_hash_table_new_full(place_hash, place_equal, g_free, NULL),
                            .calls = g_ptr_array_new_with_free_func(g_free),
                            .call_set = g_hash_table_new(call_hash, call_equal),
                            .timeline = g_ptr_array_new(),
                            .jit_start = UINT64_MAX,
                            .timeline_step = 1,
                            .modelled = modelled_costs_new()};
    g_array_set_clear_func(image->mappings, clear_mapping);
    kernel_time_init(&image->kernel);
    image_thread_number(image, pid);
    return image;
}

void image_free(struct image *image)
{
    g_free(image->command);
    g_clear_pointer(&image->jit_map, jit_map_free);
    g_hash_table_unref(image->code_pages);
    g_array_unref(image->mappings);
    g_hash_table_unref(image->threads);
    g_hash_table_unref(image->ended_threads);
    g_hash_table_unref(image->thread_names);
    kernel_time_destroy(&image->kernel);
    g_hash_table_unref(image->places);
    g_hash_table_unref(image->call_set);
    g_ptr_array_unref(image->calls);
    g_ptr_array_unref(image->timeline);
    modelled_costs_unref(image->modelled);
    g_free(image);
}

uint32_t image_thread_number(struct image *image, uint32_t tid)
{
    void *number;
    if (!g_hash_table_lookup_extended(image->threads, GUINT_TO_POINTER(tid), NULL, &number) &&
        !g_hash_table_lookup_extended(image->ended_threads, GUINT_TO_POINTER(tid), NULL, &number)) {
        image->threads_seen++;
        number = GUINT_TO_POINTER(image->threads_seen <= MOST_THREADS ? image->threads_seen
                                                                      : THREAD_OTHERS);
        g_hash_table_insert(image->threads, GUINT_TO_POINTER(tid), number);
    }
    return GPOINTER_TO_UINT(number);
}

void image_begin_thread(struct image *image, uint32_t tid)
{
    g_hash_table_remove(image->ended_threads, GUINT_TO_POINTER(tid));
    image_thread_number(image, tid);
}

/* A timer that follows a CPU may catch a thread in the kernel after the record of its end. */
bool image_end_thread(struct image *image, uint32_t tid)
{
    void *number;
    if (!g_hash_table_steal_extended(image->threads, GUINT_TO_POINTER(tid), NULL, &number))
        return false;
    if (g_hash_table_size(image->ended_threads) >= MOST_ENDED_THREADS)
        g_hash_table_remove_all(image->ended_threads);
    g_hash_table_insert(image->ended_threads, GUINT_TO_POINTER(tid), number);
    return true;
}

void image_name_thread(struct image *image, uint32_t tid, const char *name)
{
    g_hash_table_insert(image->thread_names, GUINT_TO_POINTER(image_thread_number(image, tid)),
                        g_strdup(name));
}

const char *image_thread_name(struct image *image, uint32_t tid)
{
    void *number = g_hash_table_lookup(image->threads, GUINT_TO_POINTER(tid));
    return number ? g_hash_table_lookup(image->thread_names, number) : NULL;
}

/* A JIT maps code without end, and code outside any mapping has no file anyway. */
static bool changes_anything(const struct image *image, const struct image_mapping *newer)
{
    for (guint i = image->mappings->len; i-- > 0;) {
        const struct image_mapping *older =
            &g_array_index(image->mappings, struct image_mapping, i);
        if (older->start >= newer->end || newer->start >= older->end)
            continue;
        bool is_covered = older->start <= newer->start && newer->end <= older->end;
        return !is_covered || older->source != newer->source ||
               (older->source &&
                older->start - older->file_offset != newer->start - newer->file_offset);
    }
    return newer->source;
}

void image_map(struct image *image, struct image_mapping mapping)
{
    if (!mapping.source) {
        image->jit_start = MIN(image->jit_start, mapping.start);
        image->jit_end = MAX(image->jit_end, mapping.end);
    }
    if (changes_anything(image, &mapping))
        g_array_append_val(image->mappings, mapping);
}

void image_inherit_code(struct image *image, const struct image *parent)
{
    for (guint i = 0; i < parent->mappings->len; i++) {
        struct image_mapping mapping = g_array_index(parent->mappings, struct image_mapping, i);
        mapping.is_announced = false;
        mapping.file = NULL;
        g_array_append_val(image->mappings, mapping);
    }
    image->jit_start = parent->jit_start;
    image->jit_end = parent->jit_end;
    image->vdso_start = parent->vdso_start;
}

void image_share_costs(struct image *image, const struct image *relative)
{
    modelled_costs_unref(image->modelled);
    image->modelled = modelled_costs_ref(relative->modelled);
}

uint64_t image_key_of(const struct image *image, struct record_place place)
{
    return place.mapping
               ? g_array_index(image->mappings, struct image_mapping, place.mapping - 1).key_base |
                     place.address
               : place.address;
}

struct record_place image_place_of(const struct image *image, uint64_t key)
{
    struct record_place place = {image->mappings->len, code_key_address(key)};
    for (; place.mapping > 0; place.mapping--) {
        const struct image_mapping *mapping =
            &g_array_index(image->mappings, struct image_mapping, place.mapping - 1);
        if (mapping->source && image_key_of(image, place) == key &&
            place.address >= mapping->start && place.address < mapping->end)
            break;
    }
    return place;
}

uint32_t image_mapping_at(const struct image *image, uint64_t address)
{
    for (uint32_t id = image->mappings->len; id > 0; id--) {
        const struct image_mapping *mapping =
            &g_array_index(image->mappings, struct image_mapping, id - 1);
        if (address >= mapping->start && address < mapping->end)
            return mapping->source ? id : 0;
    }
    return 0;
}

uint32_t image_file_beneath(const struct image *image, uint64_t address)
{
    uint32_t id = image->mappings->len;
    for (; id > 0; id--) {
        const struct image_mapping *mapping =
            &g_array_index(image->mappings, struct image_mapping, id - 1);
        if (mapping->source && address >= mapping->start && address < mapping->end)
            break;
    }
    return id;
}

struct code_file *image_file_at(struct image *image, struct record_place place, uint64_t *address)
{
    if (!place.mapping)
        return NULL;
    struct image_mapping *mapping =
        &g_array_index(image->mappings, struct image_mapping, place.mapping - 1);
    if (!mapping->file)
        mapping->file = code_files_open(image->files, mapping->source);
    uint64_t file_offset = place.address - mapping->start + mapping->file_offset;
    return mapping->file->binary && binary_address(mapping->file->binary, file_offset, address)
               ? mapping->file
               : NULL;
}

static bool is_copy_of_file(struct image *image, struct record_place place)
{
    uint64_t address;
    size_t available = 0;
    uint8_t copy[COMPARED_BYTES];
    place.address -= place.address % COMPARED_BYTES;
    struct code_file *file = image_file_at(image, place, &address);
    const uint8_t *code = file ? binary_bytes(file->binary, address, &available) : NULL;
    return code && code_pages_get(image->code_pages, place.address, copy, sizeof copy) &&
           memcmp(code, copy, MIN(available, sizeof copy)) == 0;
}

/* A loader of huge pages puts a copy of the text in the file's place. Only the bytes tell that from
 * code generated where a library once was. */
static void uncover_moved_text(struct image *image, uint64_t pc)
{
    uint32_t id = image_file_beneath(image, pc);
    if (!id || !is_copy_of_file(image, (struct record_place){id, pc}))
        return;
    const struct image_mapping *file =
        &g_array_index(image->mappings, struct image_mapping, id - 1);
    const struct image_mapping *copy =
        &g_array_index(image->mappings, struct image_mapping, image->mappings->len - 1);
    while (pc < copy->start || pc >= copy->end)
        copy--;
    uint64_t start = MAX(file->start, copy->start);
    image_map(image, (struct image_mapping){start, MIN(file->end, copy->end),
                                            file->file_offset + start - file->start, file->source,
                                            .key_base = copy->key_base});
}

static void find_jit_map(struct image *image)
{
    if (!image->jit_map)
        image->jit_map = jit_map_find((pid_t)image->pid);
}

/* The id of a sample's mapping. Code with no file is looked at now, while it is there. */
static uint32_t mapping_of_sample(struct image *image, const struct sample *sample)
{
    uint64_t pc = sample->stack.pc;
    uint32_t id = image_mapping_at(image, pc);
    struct place key = {pc, image_thread_number(image, sample->tid), .exact = sample->exact};
    if (id || g_hash_table_contains(image->places, &key))
        return id;
    if (code_pages_read(image->code_pages, (pid_t)sample->tid, pc) ||
        code_pages_read(image->code_pages, (pid_t)sample->pid, pc))
        uncover_moved_text(image, pc);
    id = image_mapping_at(image, pc);
    if (!id)
        find_jit_map(image);
    return id;
}

static void find_origin(struct image *image, struct place *place, bool is_thorough)
{
    uint64_t address;
    struct code_file *file =
        image_file_at(image, (struct record_place){place->mapping, place->address}, &address);
    place->origin =
        place->address + (file && !place->exact ? skid_correction(file, address, is_thorough) : 0);
}

/* Most places of a large program get a sample or two, and are not worth decoding far around. */
static struct place *place_of(struct image *image, const struct sample *sample)
{
    struct place key = {sample->stack.pc, image_thread_number(image, sample->tid),
                        mapping_of_sample(image, sample), .exact = sample->exact};
    struct place *place = g_hash_table_lookup(image->places, &key);
    if (!place) {
        place = g_memdup2(&key, sizeof key);
        g_hash_table_add(image->places, place);
    }
    if (++place->count == 1 || place->count == WORTH_DECODING)
        find_origin(image, place, place->count == WORTH_DECODING);
    return place;
}

static const char *function_at(struct image *image, struct record_place place)
{
    uint64_t address;
    struct code_file *file = image_file_at(image, place, &address);
    const struct function_symbol *function =
        file ? function_table_at(code_file_functions(file), address) : NULL;
    return function ? function->name : "";
}

/* The C library keeps no frame pointer, so the kernel's chain is of no use above its call of main
 * or of a thread's function. Nothing of the program's is missing then. */
static bool is_first_call(struct image *image, struct record_place call, struct record_place callee)
{
    return g_str_equal(function_at(image, callee), "main") ||
           g_str_equal(function_at(image, call), "start_thread");
}

/* Returns how many calls there are, innermost first. `outcome` says why there are no more. */
static unsigned find_calls(struct image *image, const struct stack_sample *stack,
                           struct record_place calls[DEEPEST], enum unwound *outcome)
{
    struct unwinder unwinder = unwind_begin(*stack);
    struct record_place place = {image_mapping_at(image, stack->pc), stack->pc}, callee = {0};
    uint64_t address = 0;
    struct code_file *file = image_file_at(image, place, &address);
    unsigned count = 0;
    while (count < DEEPEST &&
           (*outcome = unwind_step(file, address, &unwinder)) == UNWOUND_CALLER) {
        uint64_t pc = unwinder.frame.pc;
        callee = place;
        place = (struct record_place){image_mapping_at(image, pc - 1), pc - 1};
        file = image_file_at(image, place, &address);
        unsigned bytes = file ? unwind_call_bytes(file, address + 1) : 1;
        /* The stack has been misread if it leads to what is not code. */
        if (bytes == 0 || (!file && (pc < image->jit_start || pc > image->jit_end))) {
            *outcome = UNWOUND_LOST;
            break;
        }
        if (!place.mapping)
            find_jit_map(image);
        place.address = pc - bytes;
        calls[count++] = place;
    }
    if (*outcome == UNWOUND_SHORT && is_first_call(image, place, callee))
        *outcome = UNWOUND_START;
    return count;
}

/* NULL if it is new, and there is no room. */
static struct call_node *node_of(struct image *image, struct call_node wanted, bool needs_room)
{
    struct call_node *node = g_hash_table_lookup(image->call_set, &wanted);
    if (node || (needs_room && image->calls->len >= MOST_CALL_NODES))
        return node;
    wanted.id = CALL_FIRST + image->calls->len;
    node = g_memdup2(&wanted, sizeof wanted);
    g_ptr_array_add(image->calls, node);
    g_hash_table_add(image->call_set, node);
    return node;
}

/* Recursion is folded: a call that is in the chain already leads back to its place there. */
static uint32_t chain_of(struct image *image, const struct stack_sample *stack,
                         enum unwound *outcome)
{
    struct record_place calls[DEEPEST];
    const struct call_node *chain[DEEPEST];
    unsigned depth = 0, count = find_calls(image, stack, calls, outcome);
    uint32_t root = *outcome == UNWOUND_START ? CALL_ROOT : CALL_CUT;
    for (unsigned i = count; i-- > 0;) {
        unsigned same = 0;
        while (same < depth && chain[same]->place.address != calls[i].address)
            same++;
        if (same == depth)
            chain[same] = node_of(
                image, (struct call_node){depth ? chain[depth - 1]->id : root, .place = calls[i]},
                true);
        if (!chain[same])
            return CALL_CUT;
        depth = same + 1;
    }
    return depth ? chain[depth - 1]->id : root;
}

static void add_to_call_tree(struct image *image, const struct place *place,
                             const struct sample *sample)
{
    enum unwound outcome;
    struct call_node leaf = {chain_of(image, &sample->stack, &outcome),
                             {place->mapping, place->origin},
                             .is_leaf = true};
    struct call_node *node = node_of(image, leaf, true);
    leaf.caller = CALL_CUT;
    node = node ? node : node_of(image, leaf, false);
    node->periods += sample->period;
    image->cut_periods += outcome == UNWOUND_SHORT ? sample->period : 0;
}

static void add_to_timeline(struct image *image, struct place *place)
{
    GPtrArray *timeline = image->timeline;
    if (image->sample_count++ % image->timeline_step == 0)
        g_ptr_array_add(timeline, place);
    if (timeline->len < MOST_TIMELINE)
        return;
    for (guint i = 0; i < MOST_TIMELINE / 2; i++)
        timeline->pdata[i] = timeline->pdata[2 * i];
    g_ptr_array_set_size(timeline, MOST_TIMELINE / 2);
    image->timeline_step *= 2;
}

const struct place *image_add_sample(struct image *image, const struct sample *sample)
{
    struct place *place = place_of(image, sample);
    place->periods += sample->period;
    image->periods += sample->period;
    if (frame_registers.perf_mask)
        add_to_call_tree(image, place, sample);
    add_to_timeline(image, place);
    return place;
}

/* Until an exec returns, the registers are those of the old program, whose code and stack are gone.
 * The vdso is the last thing that it maps. */
static bool is_in_exec(const struct image *image, const struct sample *sample)
{
    uint64_t pc = sample->stack.pc;
    bool is_code = image_mapping_at(image, pc) || (pc >= image->jit_start && pc < image->jit_end);
    return image->began_at_exec && image->sample_count == 0 && pc &&
           (!image->vdso_start || !is_code);
}

struct kernel_place *image_add_kernel_sample(struct image *image, const struct sample *sample)
{
    struct stack_sample stack = sample->stack;
    bool is_in_call = sample->kind == SAMPLE_OF_CALL || sample->call != NO_CALL;
    stack.pc -= stack.pc && is_in_call ? frame_registers.call_bytes : 0;
    struct kernel_place wanted = {{0, KERNEL_ADDRESS},
                                  image_thread_number(image, sample->tid),
                                  CALL_ROOT,
                                  .call = sample->call};
    if (is_in_exec(image, sample)) {
        wanted.call = SYS_execve;
    } else if (stack.pc) {
        enum unwound outcome;
        wanted.place = (struct record_place){image_mapping_at(image, stack.pc), stack.pc};
        wanted.chain = frame_registers.perf_mask ? chain_of(image, &stack, &outcome) : CALL_CUT;
    }
    struct kernel_place *place = kernel_time_place(&image->kernel, wanted);
    kernel_time_add(&image->kernel, place, sample->kind, sample->period);
    return place;
}
