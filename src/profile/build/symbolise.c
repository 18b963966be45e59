#include "profile/build/symbolise.h"

#include "base/error.h"
#include "profile/instruction_index.h"
#include "symbols/functions.h"
#include "symbols/lines.h"
#include "symbols/source.h"

#include <string.h>

/* Unpacking the C library's debug file takes 50 ms, a third of a short run. A distribution's debug
 * file gives lines only to a library that has both this share of the run and this much time. */
static const double WORTH_LINES_SHARE = 0.1;
static const double WORTH_LINES_SECONDS = 1e-3;
static const double WORTH_LINES_MEASURED_SECONDS = 0.1; /* `record` runs at native speed */
static const double WORTH_A_NOTE_SHARE = 0.01;

/* One module's instructions, by address. */
struct job {
    struct profile *profile;
    struct module *module;
    struct instruction **instructions;
    size_t count;
};

static void copy_code(struct instruction *instruction, const struct binary *binary, enum isa isa)
{
    size_t size;
    const uint8_t *code = binary_bytes(binary, instruction->address, &size);
    if (!code)
        return;
    instruction->isa = isa;
    memcpy(instruction->code, code, MIN(size, isa_longest(isa)));
}

static void find_functions(const struct job *job, struct binary *binary)
{
    struct function_table *table = function_table_read(binary);
    const struct function_symbol *previous = NULL;
    enum isa isa = binary_isa(binary);
    size_t passed = 0;
    for (size_t i = 0; i < job->count; i++) {
        struct instruction *instruction = job->instructions[i];
        const struct function_symbol *symbol =
            function_table_next(table, instruction->address, &passed);
        if (symbol && symbol == previous)
            instruction->function = job->instructions[i - 1]->function;
        else if (symbol)
            instruction->function =
                profile_function(job->profile, job->module, symbol->address, symbol->name);
        if (i == 0 || symbol != previous)
            isa = function_table_isa(table, instruction->address);
        copy_code(instruction, binary, isa);
        previous = symbol;
    }
    function_table_free(table);
}

static void set_frame(void *context, size_t index, const struct source_position *chain,
                      size_t depth)
{
    const struct job *job = context;
    const struct frame *frame = NULL;
    while (depth-- > 0) {
        const struct source_position *at = &chain[depth];
        frame = profile_frame(job->profile, profile_file(job->profile, at->path, at->name),
                              at->line, at->inlined, frame);
    }
    job->instructions[index]->frame = frame;
}

static int compare_files(const void *left, const void *right)
{
    const struct frame *a = *(void *const *)left, *b = *(void *const *)right;
    return (a->file->id > b->file->id) - (a->file->id < b->file->id);
}

/* A report may show a system header's line only if no other frame is above it. */
static bool can_be_shown(const struct frame *frame)
{
    return !frame->file->system || !frame->caller;
}

/* Lines get no hash if their file was edited after the module was built, as they may have moved. */
static void hash_sources(const struct job *job, guint first_frame)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (guint i = first_frame; i < job->profile->frames->len; i++)
        if (can_be_shown(job->profile->frames->pdata[i]))
            g_ptr_array_add(frames, job->profile->frames->pdata[i]);
    g_ptr_array_sort(frames, compare_files);
    const struct held_file *held = job->module->file;
    double built =
        held ? (double)held->status.st_mtim.tv_sec + 1e-9 * (double)held->status.st_mtim.tv_nsec
             : file_modified(job->module->path);
    struct source_file *file = NULL;
    struct source *source = NULL;
    bool is_edited = false;
    for (guint i = 0; i < frames->len; i++) {
        struct frame *frame = frames->pdata[i];
        if (frame->file != file) {
            file = job->profile->files->pdata[frame->file->id - 1];
            source_free(source);
            const char *path = source_file_path(file);
            source = source_read(path);
            file->text_hash = source_hash(source);
            is_edited = file_modified(path) > built;
        }
        frame->text_hash = is_edited ? 0 : source_line_hash(source, frame->line);
    }
    source_free(source);
}

static void find_lines(struct job *job, struct binary *binary)
{
    g_autofree uint64_t *addresses = g_new(uint64_t, job->count);
    for (size_t i = 0; i < job->count; i++)
        addresses[i] = job->instructions[i]->address;
    guint first_frame = job->profile->frames->len;
    g_autoptr(GError) error = NULL;
    if (!lines_resolve(binary, addresses, job->count, set_frame, job, &error)) {
        g_autofree char *note =
            g_strdup_printf("The debug information of %s was not read in full: %s.",
                            job->module->path, error->message);
        profile_note(job->profile, note);
        job->module->debug_unreadable = true;
    }
    hash_sources(job, first_frame);
}

/* The kernel's time is shown at the user's call, so it is no reason to read a library's lines. */
static enum metric weighed_metric(const struct profile *profile)
{
    return profile->facts.recorded ? METRIC_SAMPLES : profile_time_metric(profile);
}

static double share_of(const struct job *job)
{
    enum metric metric = weighed_metric(job->profile);
    double time = 0, total = (double)job->profile->total.values[metric];
    for (size_t i = 0; i < job->count; i++)
        time += cost_value(job->instructions[i]->cost, metric);
    return total > 0 ? time / total : 1;
}

static bool is_negligible(const struct job *job)
{
    const struct profile *profile = job->profile;
    enum metric metric = weighed_metric(profile);
    double share = share_of(job), time = share * (double)profile->total.values[metric];
    bool is_timed = profile->facts.recorded && profile->facts.clock_hz > 0;
    return share < WORTH_LINES_SHARE ||
           (metric == METRIC_CYCLES && time < WORTH_LINES_SECONDS * profile->facts.clock_hz) ||
           (is_timed && share * profile->facts.time.user < WORTH_LINES_MEASURED_SECONDS);
}

static void note_unreadable(const struct job *job, const char *reason)
{
    g_autofree char *note = g_strdup_printf("Some code has no names: %s.", reason);
    if (share_of(job) >= WORTH_A_NOTE_SHARE)
        profile_note(job->profile, note);
}

struct binary *module_open(const struct module *module, GError **error)
{
    struct binary *binary =
        module->file ? binary_open_held(module->file, error) : binary_open(module->path, error);
    if (!binary || g_strcmp0(binary_build_id(binary), module->build_id) == 0)
        return binary;
    error_set(error, "%s was replaced during the run", module->path);
    binary_close(binary);
    return NULL;
}

static void symbolise_module(struct job *job)
{
    g_autoptr(GError) error = NULL;
    struct binary *binary = module_open(job->module, &error);
    if (!binary) {
        job->module->debug_unreadable = true;
        note_unreadable(job, error->message);
    } else {
        if (job->profile->facts.exact || !is_negligible(job))
            job->module->debug_fetched = binary_fetch_debug_file(binary);
        find_functions(job, binary);
        job->module->lines_skipped = !job->profile->facts.exact &&
                                     binary_has_system_debug_file(binary) && is_negligible(job);
        if (!job->module->lines_skipped)
            find_lines(job, binary);
    }
    binary_close(binary);
}

void profile_symbolise(struct profile *profile)
{
    struct instruction **next = (struct instruction **)profile->instructions->pdata;
    for (guint i = 0; i < profile->modules->len; i++) {
        struct module *module = profile->modules->pdata[i];
        struct job job = {profile, module, next, instruction_index_in_order(module->index, next)};
        if (module->path && job.count > 0)
            symbolise_module(&job);
        next += job.count;
    }
}
