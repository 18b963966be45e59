/* Reads the stream's messages, and hands each to the part of the model that it concerns. */
#include "model/model.h"
#include "model/bottleneck/bottleneck.h"

#include "model/memory/frequent_counts.h"
#include "model/memory/maintenance.h"
#include "model/results/costs.h"
#include "model/threads.h"
#include "model/what_if/what_if.h"

#include <string.h>

enum { WRITER_WORDS = 8 * (STREAM_MAX_PAYLOAD + 1), MAX_NOTICES = 16 };

struct model {
    struct machine machine;
    struct code code;
    struct threads threads;
    struct stream_writer writer;
    uint32_t pid, parent_pid;
    char *command;
    GArray *notices;
    GHashTable *thread_names; /* by number */
    bool is_complete;
    bool is_broken;
};

static void clear_notice(void *notice)
{
    g_free(((struct model_notice *)notice)->text);
}

struct model *model_new(const struct machine *machine, const struct model_options *options)
{
    struct model *model = g_new0(struct model, 1);
    model->machine = *machine;
    model->notices = g_array_new(FALSE, FALSE, sizeof(struct model_notice));
    model->thread_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    model->is_complete = true;
    g_array_set_clear_func(model->notices, clear_notice);
    code_init(&model->code, &model->machine);
    threads_init(&model->threads, &model->code, options);
    return model;
}

void model_free(struct model *model)
{
    if (!model)
        return;
    threads_destroy(&model->threads);
    code_destroy(&model->code);
    g_array_unref(model->notices);
    g_hash_table_unref(model->thread_names);
    g_free(model->writer.start);
    g_free(model->command);
    g_free(model);
}

/* Whether the payload is `head` bytes and then a whole string. */
static bool has_text(const uint64_t *payload, unsigned words, size_t head)
{
    size_t bytes = words * sizeof *payload;
    return bytes > head && memchr((const char *)payload + head, '\0', bytes - head);
}

static void apply_start(struct model *model, const struct stream_start *start)
{
    model->pid = start->pid;
    model->parent_pid = start->parent_pid;
    g_free(model->command);
    model->command = g_strdup(start->command);
}

static void apply_fork(struct model *model, uint32_t pid)
{
    threads_forget(&model->threads);
    g_array_set_size(model->notices, 0);
    g_hash_table_remove_all(model->thread_names);
    model->parent_pid = model->pid;
    model->pid = pid;
}

static void apply_map(struct model *model, unsigned flags, const struct stream_map *map)
{
    if (flags & MAPPED_COPY) {
        code_map_copy(&model->code, map->range, map->file_offset, map->path);
        return;
    }
    cpus_drain(&model->threads.cpus);
    code_unmap(&model->code, map->range);
    if (flags & MAPPED_CODE && *map->path)
        code_map(&model->code, map->range, map->file_offset, map->path);
    hierarchy_map(&model->threads.cpus.hierarchy, map->range, flags & MAPPED_ZEROED);
}

static void apply_memory_change(struct model *model, enum memory_change change,
                                struct stream_range range)
{
    /* Most system calls write something, and few give a page its frame. */
    if (change == MEMORY_KERNEL_WROTE &&
        !pages_have(&model->threads.cpus.hierarchy.pages, range, PAGE_UNWRITTEN))
        return;
    cpus_drain(&model->threads.cpus);
    if (change == MEMORY_UNMAPPED)
        code_unmap(&model->code, range);
    hierarchy_change(&model->threads.cpus.hierarchy, threads_batch(&model->threads), change, range);
}

static void apply_flush(struct model *model, enum op_kind kind)
{
    cpus_drain(&model->threads.cpus);
    hierarchy_flush_all(&model->threads.cpus.hierarchy, threads_batch(&model->threads), kind);
}

static void apply_signal(struct model *model, uint64_t stack, uint64_t interrupted)
{
    cpus_drain(&model->threads.cpus);
    analysis_enter_handler(model->threads.cpus.analysis, model->threads.running->number, stack,
                           code_site_at(&model->code, interrupted));
}

/* Only a thread that is counted on its own has a row to name. */
static void name_thread(struct model *model, uint32_t number, const char *name)
{
    const struct thread *thread =
        g_hash_table_lookup(model->threads.live, GUINT_TO_POINTER(number));
    if (thread && thread->counts->thread == number)
        g_hash_table_insert(model->thread_names, GUINT_TO_POINTER(number), g_strdup(name));
}

static void add_notice(struct model *model, enum notice kind, const struct stream_notice *given)
{
    struct model_notice notice = {.kind = kind, .value = given->value};
    for (unsigned i = 0; i < model->notices->len; i++) {
        const struct model_notice *old = &g_array_index(model->notices, struct model_notice, i);
        if (old->kind == kind && old->value == given->value && strcmp(old->text, given->text) == 0)
            return;
    }
    if (model->notices->len < MAX_NOTICES || kind == NOTICE_UNKNOWN_INSTRUCTION) {
        notice.text = g_strdup(given->text);
        g_array_append_val(model->notices, notice);
    }
}

/* False if it is malformed. */
static bool apply_message(struct model *model, const uint64_t *message)
{
    const uint64_t *payload = message + 1;
    unsigned words = stream_words(*message);
    uint32_t argument = stream_argument(*message);
    enum stream_type type = stream_type(*message);
    if (type == STREAM_BLOCK)
        return code_add_block(&model->code, argument, payload, words);
    if (type == STREAM_THREAD)
        threads_switch(&model->threads, argument);
    else if (type == STREAM_THREAD_END)
        threads_end(&model->threads, argument);
    else if (type == STREAM_THREAD_NAME && has_text(payload, words, 0))
        name_thread(model, argument, (const char *)payload);
    else if (type == STREAM_REGION)
        threads_mark(&model->threads, argument);
    else if (type == STREAM_FLUSH_ALL && (argument == OP_CLEAN || argument == OP_INVALIDATE))
        apply_flush(model, argument);
    else if (type == STREAM_SIGNAL && words == 2)
        apply_signal(model, payload[0], payload[1]);
    else if (type == STREAM_FORKED)
        apply_fork(model, argument);
    else if (type == STREAM_START && has_text(payload, words, sizeof(struct stream_start)))
        apply_start(model, (const struct stream_start *)payload);
    else if (type == STREAM_MAP && has_text(payload, words, sizeof(struct stream_map)))
        apply_map(model, argument, (const struct stream_map *)payload);
    else if (type == STREAM_NOTICE && has_text(payload, words, sizeof(struct stream_notice)))
        add_notice(model, argument, (const struct stream_notice *)payload);
    else if (type == STREAM_MEMORY && words == 2 && argument <= MEMORY_UNCACHED)
        apply_memory_change(model, argument, *(const struct stream_range *)payload);
    else
        return type == STREAM_END || type == STREAM_ALLOCATOR || type == STREAM_THREAD_STACK;
    return true;
}

bool model_consume(struct model *model, const uint64_t *words, size_t count)
{
    for (const uint64_t *end = words + count; words < end && !model->is_broken;) {
        const uint64_t *next = words;
        if (stream_type(*words) == STREAM_RUN)
            next = threads_run(&model->threads, words, end);
        else if (stream_words(*words) < (size_t)(end - words) && apply_message(model, words))
            next += 1 + stream_words(*words);
        if (next != words && stream_type(*words) != STREAM_RUN)
            analysis_read_message(model->threads.cpus.analysis, &model->threads.running->cpu->batch,
                                  words);
        model->is_broken = next == words;
        model->is_complete = stream_type(*words) == STREAM_END || !model->command;
        words = next;
    }
    return !model->is_broken;
}

static void drain_writer(struct stream_writer *writer)
{
    model_consume(writer->context, writer->start, writer->cursor - writer->start);
    writer->cursor = writer->start;
}

struct stream_writer *model_writer(struct model *model)
{
    if (!model->writer.start) {
        model->writer = (struct stream_writer){.drain = drain_writer, .context = model};
        stream_use_buffer(&model->writer, g_new(uint64_t, WRITER_WORDS), WRITER_WORDS);
    }
    return &model->writer;
}

static void catch_up(struct model *model)
{
    if (model->writer.start)
        drain_writer(&model->writer);
    cpus_drain(&model->threads.cpus);
}

void model_add_function(struct model *model, uint64_t entry)
{
    int_map_get(&model->code.entries, entry);
}

void model_add_program(struct model *model, const struct model_program *program)
{
    analysis_add_program(model->threads.cpus.analysis, program);
}

void model_enable_prefetchers(struct model *model, bool are_enabled)
{
    catch_up(model);
    model->threads.cpus.hierarchy.prefetchers_are_disabled = !are_enabled;
}

struct model_status model_status(const struct model *model)
{
    return (struct model_status){
        .pid = model->pid,
        .instructions = model->threads.cpus.instructions,
        .is_complete = model->is_complete && !model->is_broken,
        .is_marked = model->threads.is_marked,
        .function_ran = model->threads.function_ran,
        .notices = (const struct model_notice *)model->notices->data,
        .notice_count = model->notices->len,
    };
}

uint64_t model_instructions(struct model *model)
{
    catch_up(model);
    return model->threads.cpus.instructions;
}

GArray *model_generated_code(const struct model *model)
{
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (uint32_t id = 1; id < model->code.sites->len; id++) {
        const struct site *site = CODE_AT(&model->code, sites, struct site, id);
        if (!site->mapping)
            g_array_append_val(addresses, site->address);
    }
    return addresses;
}

double model_cycles(struct model *model)
{
    catch_up(model);
    return (double)model->threads.running->cpu->core->retired / TICKS_PER_CYCLE;
}

/* Puts a record whose last field, at `offset`, is `text`. */
static void put_with_text(const struct record_sink *sink, uint32_t image, enum record_kind kind,
                          const void *head, size_t offset, const char *text)
{
    union {
        max_align_t alignment;
        char bytes[RECORD_MAX_BYTES];
    } record = {0};
    memcpy(record.bytes, head, offset);
    size_t length = g_strlcpy(record.bytes + offset, text, RECORD_MAX_BYTES - offset);
    sink->put(sink->context, image, kind, &record, MIN(offset + length + 1, RECORD_MAX_BYTES));
}

static void put_thread_names(const struct model *model, uint32_t image,
                             const struct record_sink *sink)
{
    GHashTableIter names;
    g_hash_table_iter_init(&names, model->thread_names);
    for (void *number, *name; g_hash_table_iter_next(&names, &number, &name);)
        put_with_text(sink, image, RECORD_THREAD, &(struct record_thread){GPOINTER_TO_UINT(number)},
                      offsetof(struct record_thread, name), name);
}

void model_report(struct model *model, uint32_t image, const struct record_sink *sink)
{
    catch_up(model);
    struct threads *threads = &model->threads;
    struct record_image head = {.pid = model->pid,
                                .parent_pid = model->parent_pid,
                                .complete = model_status(model).is_complete};
    put_with_text(sink, image, RECORD_IMAGE, &head, offsetof(struct record_image, command),
                  model->command ? model->command : "");
    for (uint32_t id = 1; id < model->code.mappings->len; id++) {
        const struct code_mapping *held = CODE_AT(&model->code, mappings, struct code_mapping, id);
        struct record_mapping mapping = {id, held->range.start,
                                         held->range.start + held->range.bytes,
                                         .file_offset = held->file_offset};
        put_with_text(sink, image, RECORD_MAPPING, &mapping, offsetof(struct record_mapping, path),
                      held->path);
    }
    put_thread_names(model, image, sink);
    for (unsigned i = 0; i < threads->counts->len; i++)
        frequent_counts_flush(&threads->cpus.hierarchy, g_ptr_array_index(threads->counts, i));
    const struct sampler *sampler = &threads->cpus.sampler;
    bool lacks_wrong_paths = !threads->cpus.hierarchy.options.exact &&
                             model->machine.core.speculation != SPECULATION_OFF;
    if (sampler->blocks > 0) {
        hierarchy_count_dirty(&threads->cpus.hierarchy, threads->running->counts);
        for (unsigned i = 0; i < threads->counts->len; i++)
            costs_report(&model->code, g_ptr_array_index(threads->counts, i),
                         (double)sampler->timed_blocks / sampler->blocks, lacks_wrong_paths, image,
                         sink);
        struct cpus *cpus = &threads->cpus;
        analysis_report(cpus->analysis, image, sink);
        struct finished_run run = {&model->code,
                                   &cpus->hierarchy,
                                   cpus->analysis,
                                   cpus->instructions,
                                   threads->is_marked,
                                   image,
                                   sink};
        what_if_report(&cpus->excerpts, run);
        bottleneck_report(&cpus->excerpts, run);
    }
    sink->put(sink->context, image, RECORD_IMAGE_END, "", 0);
}
