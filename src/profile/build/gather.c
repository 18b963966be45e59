#include "profile/build/gather.h"

#include "base/containers/int_map.h"
#include "profile/instruction_index.h"
#include "symbols/binary.h"

#include <inttypes.h>
#include <string.h>

struct mapping {
    char *path;
    const struct held_file *file; /* or NULL */
    uint64_t start;
    uint64_t file_offset;
    const struct function *code; /* its module's unknown function, once a cost has needed it */
    uint64_t bias;               /* from an address as it ran to one in the module */
};

/* An image that has begun and not ended. */
struct image {
    uint32_t number;
    uint32_t pid;
    uint32_t parent_pid;
    char *command;
    GHashTable *mappings;     /* by id */
    GHashTable *threads;      /* from number to struct cost */
    GHashTable *thread_names; /* by number */
    /* Code with no file is in one module, unless two images disagree on the name at an address. */
    struct int_map named;            /* the addresses of such code that it has named */
    const struct function *own_code; /* the unknown function of its own module; or NULL */
    /* Records come in long runs of one mapping and one thread. Each is NULL or its table's entry.
     */
    struct mapping *recent_mapping;
    struct cost *recent_thread;
    uint32_t recent_mapping_id, recent_thread_number;
    struct gatherer *gatherer;
    struct sample_ids ids;
};

/* The images of one process, before and after exec, share its row. */
struct known_process {
    uint64_t pids; /* its own and its parent's: the key */
    struct process *process;
    uint32_t newest_image;
};

struct gatherer {
    struct profile *profile;
    struct attribution_samples *samples;
    struct held_files *files;
    GHashTable *images;    /* by number */
    GHashTable *marked;    /* a set of image numbers */
    GHashTable *modules;   /* from path and build to the module's unknown function */
    GHashTable *processes; /* a set of struct known_process */
    GHashTable *threads;   /* from process id and number to struct thread */
    bool only_marked;
    bool keeps_arguments;
    bool complete;
};

static void free_mapping(void *thing)
{
    struct mapping *mapping = thing;
    g_free(mapping->path);
    g_free(mapping);
}

static void free_image(void *thing)
{
    struct image *image = thing;
    g_hash_table_unref(image->mappings);
    g_hash_table_unref(image->threads);
    g_hash_table_unref(image->thread_names);
    g_hash_table_unref(image->ids.chains);
    g_hash_table_unref(image->ids.sources);
    int_map_clear(&image->named);
    g_free(image->command);
    g_free(image);
}

struct gatherer *gatherer_new(void)
{
    struct gatherer *gatherer = g_new(struct gatherer, 1);
    *gatherer = (struct gatherer){
        .profile = profile_new(),
        .samples = attribution_samples_new(),
        .files = held_files_new(),
        .images = g_hash_table_new_full(NULL, NULL, NULL, free_image),
        .marked = g_hash_table_new(NULL, NULL),
        .modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .processes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .complete = true,
    };
    return gatherer;
}

void gatherer_free(struct gatherer *gatherer)
{
    g_hash_table_unref(gatherer->images);
    g_hash_table_unref(gatherer->marked);
    g_hash_table_unref(gatherer->modules);
    g_hash_table_unref(gatherer->processes);
    g_hash_table_unref(gatherer->threads);
    attribution_samples_free(gatherer->samples);
    profile_free(gatherer->profile);
    held_files_free(gatherer->files);
    g_free(gatherer);
}

struct profile *gatherer_profile(struct gatherer *gatherer)
{
    return gatherer->profile;
}

struct held_files *gatherer_files(struct gatherer *gatherer)
{
    return gatherer->files;
}

struct attribution_samples *gatherer_samples(struct gatherer *gatherer)
{
    return gatherer->samples;
}

void gatherer_keep_arguments(struct gatherer *gatherer)
{
    gatherer->keeps_arguments = true;
}

static void forget_module(G_GNUC_UNUSED void *id, void *mapping, G_GNUC_UNUSED void *context)
{
    ((struct mapping *)mapping)->code = NULL;
}

static void forget_costs(G_GNUC_UNUSED void *number, void *thing, G_GNUC_UNUSED void *context)
{
    struct image *image = thing;
    image->recent_thread = NULL;
    image->own_code = NULL;
    g_hash_table_remove_all(image->threads);
    g_hash_table_remove_all(image->ids.chains);
    g_hash_table_remove_all(image->ids.sources);
    g_hash_table_foreach(image->mappings, forget_module, NULL);
}

static void drop_everything_but_notes(struct gatherer *gatherer)
{
    struct profile *dropped = gatherer->profile;
    gatherer->profile = profile_new();
    for (guint i = 0; i < dropped->notes->len; i++)
        profile_note(gatherer->profile, dropped->notes->pdata[i]);
    g_hash_table_foreach(gatherer->images, forget_costs, NULL);
    g_hash_table_remove_all(gatherer->modules);
    g_hash_table_remove_all(gatherer->processes);
    g_hash_table_remove_all(gatherer->threads);
    attribution_samples_free(gatherer->samples);
    gatherer->samples = attribution_samples_new();
    profile_free(dropped);
}

void gatherer_mark_image(struct gatherer *gatherer, uint32_t image)
{
    if (!gatherer->only_marked)
        drop_everything_but_notes(gatherer);
    gatherer->only_marked = true;
    g_hash_table_add(gatherer->marked, GUINT_TO_POINTER(image));
}

static bool is_dropped(const struct gatherer *gatherer, const struct image *image)
{
    return gatherer->only_marked &&
           !g_hash_table_contains(gatherer->marked, GUINT_TO_POINTER(image->number));
}

static bool holds_string(const void *record, size_t bytes, size_t offset)
{
    return bytes > offset && memchr((const char *)record + offset, '\0', bytes - offset);
}

static struct instruction *instruction_at(void *context, struct record_place place);

static bool begin_image(struct gatherer *gatherer, uint32_t number,
                        const struct record_image *record, size_t bytes)
{
    if (!holds_string(record, bytes, offsetof(struct record_image, command)))
        return false;
    struct image *image = g_new(struct image, 1);
    *image = (struct image){
        .number = number,
        .pid = record->pid,
        .parent_pid = record->parent_pid,
        .command = g_strdup(record->command),
        .mappings = g_hash_table_new_full(NULL, NULL, NULL, free_mapping),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .thread_names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .gatherer = gatherer,
        .ids = {g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL), instruction_at, image}};
    g_hash_table_insert(image->mappings, NULL, g_new0(struct mapping, 1));
    g_hash_table_insert(gatherer->images, GUINT_TO_POINTER(number), image);
    gatherer->complete &= record->complete;
    return true;
}

static bool add_mapping(struct image *image, const struct record_mapping *record, size_t bytes)
{
    if (!holds_string(record, bytes, offsetof(struct record_mapping, path)))
        return false;
    struct mapping *mapping = g_new(struct mapping, 1);
    *mapping = (struct mapping){.path = g_strdup(record->path),
                                .file = held_files_find(image->gatherer->files, record->file),
                                .start = record->start,
                                .file_offset = record->file_offset};
    image->recent_mapping = NULL;
    g_hash_table_insert(image->mappings, GUINT_TO_POINTER(record->id), mapping);
    return true;
}

static const struct function *module_code(struct gatherer *gatherer, const char *path,
                                          const char *build_id, const struct held_file *file)
{
    g_autofree char *key = g_strdup_printf("%s:%" PRIx64 ":%s", build_id ? build_id : "",
                                           file && !build_id ? file->key : 0, path ? path : "");
    const struct function *code = g_hash_table_lookup(gatherer->modules, key);
    if (!code) {
        struct module *module = profile_add_module(gatherer->profile, path, build_id);
        code = profile_function(gatherer->profile, module, 0, UNKNOWN_FUNCTION);
        g_hash_table_insert(gatherer->modules, g_steal_pointer(&key), (void *)code);
    }
    /* Of copies of one build, the latest is the least likely to have been overwritten. */
    code->module->file = file;
    return code;
}

/* A file that is not held is read now, before a build can put another at its path. A
 * mapping may begin before the segment, so the bias is taken from an instruction in it. */
static void resolve_mapping(struct gatherer *gatherer, struct mapping *mapping, uint64_t sample)
{
    struct binary *binary = mapping->file   ? binary_open_held(mapping->file, NULL)
                            : mapping->path ? binary_open(mapping->path, NULL)
                                            : NULL;
    uint64_t address = sample - mapping->start + mapping->file_offset;
    if (binary)
        binary_address(binary, address, &address);
    mapping->bias = address - sample;
    mapping->code = module_code(gatherer, mapping->path, binary ? binary_build_id(binary) : NULL,
                                mapping->file);
    binary_close(binary);
}

static const struct function *own_code(struct image *image)
{
    struct profile *profile = image->gatherer->profile;
    if (!image->own_code)
        image->own_code =
            profile_function(profile, profile_add_module(profile, NULL, NULL), 0, UNKNOWN_FUNCTION);
    return image->own_code;
}

static bool is_own_code(struct image *image, const struct module *shared, uint64_t address)
{
    if (image->own_code && instruction_index_find(image->own_code->module->index, address))
        return true;
    const struct instruction *known = instruction_index_find(shared->index, address);
    return known && !function_is_unknown(known->function) && address > UNSAMPLED_ADDRESS &&
           !int_map_find(&image->named, address);
}

static struct instruction *instruction_at(void *context, struct record_place place)
{
    struct image *image = context;
    if (!image->recent_mapping || image->recent_mapping_id != place.mapping)
        image->recent_mapping =
            g_hash_table_lookup(image->mappings, GUINT_TO_POINTER(place.mapping));
    image->recent_mapping_id = place.mapping;
    struct mapping *mapping = image->recent_mapping;
    if (!mapping)
        return NULL;
    if (!mapping->code)
        resolve_mapping(image->gatherer, mapping, place.address);
    bool is_own = !mapping->path && is_own_code(image, mapping->code->module, place.address);
    return profile_instruction(image->gatherer->profile, is_own ? own_code(image) : mapping->code,
                               place.address + mapping->bias);
}

static bool add_function(struct image *image, const struct record_function *record, size_t bytes)
{
    if (!holds_string(record, bytes, offsetof(struct record_function, name)))
        return false;
    struct gatherer *gatherer = image->gatherer;
    struct module *module = module_code(gatherer, NULL, NULL, NULL)->module;
    const struct instruction *known = instruction_index_find(module->index, record->address);
    if (known && !g_str_equal(known->function->linked_name, record->name))
        module = own_code(image)->module;
    int_map_get(&image->named, record->address);
    profile_instruction(gatherer->profile,
                        profile_function(gatherer->profile, module, record->start, record->name),
                        record->address);
    return true;
}

static bool add_code(struct image *image, const struct record_code *record, size_t bytes)
{
    if (bytes < sizeof *record || record->isa >= ISA_COUNT)
        return false;
    struct instruction *instruction =
        instruction_at(image, (struct record_place){0, record->address});
    G_STATIC_ASSERT(sizeof record->code == sizeof instruction->code);
    instruction->isa = record->isa;
    memcpy(instruction->code, record->code, isa_longest(record->isa));
    return true;
}

/* The kernel cuts a name at 15 bytes, so a character that it cut in two is dropped. */
static bool name_thread(struct image *image, const struct record_thread *record, size_t bytes)
{
    if (!holds_string(record, bytes, offsetof(struct record_thread, name)))
        return false;
    const char *invalid;
    size_t length = strlen(record->name);
    if (!g_utf8_validate(record->name, -1, &invalid) &&
        g_utf8_get_char_validated(invalid, -1) == (gunichar)-2)
        length = invalid - record->name;
    g_hash_table_insert(image->thread_names, GUINT_TO_POINTER(record->number),
                        g_strndup(record->name, length));
    return true;
}

static bool is_whole_cost(const struct record_cost *record, size_t bytes)
{
    size_t head = offsetof(struct record_cost, values);
    if (bytes < head || record->count > METRIC_COUNT ||
        bytes - head < record->count * sizeof *record->values)
        return false;
    for (uint32_t i = 0; i < record->count; i++)
        if (record->values[i].metric >= METRIC_COUNT)
            return false;
    return true;
}

static struct cost *thread_cost(struct image *image, uint32_t number)
{
    if (image->recent_thread && image->recent_thread_number == number)
        return image->recent_thread;
    struct cost *cost = g_hash_table_lookup(image->threads, GUINT_TO_POINTER(number));
    if (!cost) {
        cost = g_new0(struct cost, 1);
        g_hash_table_insert(image->threads, GUINT_TO_POINTER(number), cost);
    }
    image->recent_thread_number = number;
    return image->recent_thread = cost;
}

static bool add_cost(struct image *image, const struct record_cost *record, size_t bytes)
{
    struct instruction *instruction =
        is_whole_cost(record, bytes)
            ? instruction_at(image, (struct record_place){record->mapping, record->address})
            : NULL;
    if (!instruction)
        return false;
    union cost_room room;
    profile_charge(image->gatherer->profile, instruction, cost_pack_record(record, &room));
    cost_add_record(thread_cost(image, record->thread), record);
    return true;
}

static gboolean path_ends_with(G_GNUC_UNUSED void *id, void *thing, void *name)
{
    const struct mapping *mapping = thing;
    return mapping->path && g_str_has_suffix(mapping->path, (char *)name + strspn(name, "./"));
}

/* The command's first word, or more words if they name a file that the image ran. */
static char *program_name(const struct image *image)
{
    enum { MOST_SPACES = 8 };
    const char *command = image->command;
    size_t first = strcspn(command, " "), length = first;
    for (unsigned spaces = 0; command[length] && spaces < MOST_SPACES; spaces++) {
        length += 1 + strcspn(command + length + 1, " ");
        g_autofree char *name = g_strndup(command, length);
        if (g_hash_table_find(image->mappings, path_ends_with, name))
            return g_steal_pointer(&name);
    }
    return g_strndup(command, first);
}

static const struct process *process_of(struct gatherer *gatherer, const struct image *image)
{
    uint64_t pids = (uint64_t)image->parent_pid << 32 | image->pid;
    struct known_process *known = g_hash_table_lookup(gatherer->processes, &pids);
    if (!known) {
        known = g_new0(struct known_process, 1);
        known->pids = pids;
        known->process = profile_add_process(gatherer->profile, image->pid, image->parent_pid, "");
        g_hash_table_add(gatherer->processes, known);
    }
    if (image->number >= known->newest_image) {
        known->newest_image = image->number;
        g_autofree char *name =
            gatherer->keeps_arguments || image->number == 1 ? NULL : program_name(image);
        known->process->command = profile_string(gatherer->profile, name ? name : image->command);
    }
    return known->process;
}

static struct thread *thread_of(struct gatherer *gatherer, const struct process *process,
                                uint32_t number)
{
    g_autofree char *key = g_strdup_printf("%u:%" PRIu32, process->id, number);
    struct thread *thread = g_hash_table_lookup(gatherer->threads, key);
    if (!thread) {
        thread = profile_add_thread(gatherer->profile, process, number);
        g_hash_table_insert(gatherer->threads, g_steal_pointer(&key), thread);
    }
    return thread;
}

static gboolean end_image(G_GNUC_UNUSED void *key, void *thing, void *context)
{
    struct gatherer *gatherer = context;
    struct image *image = thing;
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, image->threads);
    for (void *number, *cost; g_hash_table_iter_next(&threads, &number, &cost);) {
        union cost_room room;
        const struct packed_cost *packed = cost_pack(cost, &room);
        cost_add_packed(&gatherer->profile->total, packed);
        const struct process *process = process_of(gatherer, image);
        struct thread *thread = thread_of(gatherer, process, GPOINTER_TO_UINT(number));
        const char *name = g_hash_table_lookup(image->thread_names, number);
        cost_merge(&thread->cost, packed);
        if (name && *name)
            thread->name = profile_string(gatherer->profile, name);
    }
    return TRUE;
}

static bool put(struct gatherer *gatherer, uint32_t number, enum record_kind kind,
                const void *record, size_t bytes)
{
    struct image *image = g_hash_table_lookup(gatherer->images, GUINT_TO_POINTER(number));
    switch (kind) {
    case RECORD_IMAGE:
        return !image && begin_image(gatherer, number, record, bytes);
    case RECORD_MAPPING:
        return image && add_mapping(image, record, bytes);
    case RECORD_COST:
        return image && (is_dropped(gatherer, image) || add_cost(image, record, bytes));
    case RECORD_FUNCTION:
        return image && add_function(image, record, bytes);
    case RECORD_CODE:
        return image && add_code(image, record, bytes);
    case RECORD_THREAD:
        return image && name_thread(image, record, bytes);
    case RECORD_NOTE:
        if (!holds_string(record, bytes, 0))
            return false;
        profile_note(gatherer->profile, record);
        return true;
    case RECORD_IMAGE_END:
        return image && end_image(NULL, image, gatherer) &&
               g_hash_table_remove(gatherer->images, GUINT_TO_POINTER(number));
    default:
        return image &&
               (is_dropped(gatherer, image) ||
                attribution_samples_put(gatherer->samples, &image->ids, kind, record, bytes));
    }
}

void gatherer_put(void *context, uint32_t image, enum record_kind kind, const void *record,
                  size_t bytes)
{
    struct gatherer *gatherer = context;
    if (!put(gatherer, image, kind, record, bytes))
        gatherer->complete = false;
}

bool gatherer_finish(struct gatherer *gatherer)
{
    guint unended = g_hash_table_foreach_remove(gatherer->images, end_image, gatherer);
    return gatherer->complete && unended == 0;
}
