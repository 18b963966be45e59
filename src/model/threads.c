#include "model/threads.h"
#include "ledger/record.h"

static void free_counts(void *counts)
{
    counts_clear(counts);
    g_free(counts);
}

static void free_thread(void *thread)
{
    g_array_unref(((struct thread *)thread)->calls);
    g_free(thread);
}

static struct counts *add_counts(struct threads *threads, uint32_t number)
{
    struct counts *counts = g_new0(struct counts, 1);
    counts->thread = number;
    g_ptr_array_add(threads->counts, counts);
    return counts;
}

void threads_init(struct threads *threads, const struct code *code,
                  const struct model_options *options)
{
    *threads = (struct threads){.live = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
                                .counts = g_ptr_array_new_with_free_func(free_counts),
                                .only_function = options->only_function};
    cpus_init(&threads->cpus, code, options);
    add_counts(threads, THREAD_OTHERS);
    threads_switch(threads, 1);
}

void threads_destroy(struct threads *threads)
{
    cpus_destroy(&threads->cpus);
    g_hash_table_unref(threads->live);
    g_clear_pointer(&threads->ended, free_thread);
    g_ptr_array_unref(threads->counts);
}

void threads_switch(struct threads *threads, uint32_t number)
{
    struct thread *thread = g_hash_table_lookup(threads->live, GUINT_TO_POINTER(number));
    if (!thread) {
        thread = g_new0(struct thread, 1);
        thread->number = number;
        thread->calls = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        thread->cpu = cpus_assign(&threads->cpus);
        thread->counts = threads->counts->len > MAX_COUNTED_THREADS
                             ? g_ptr_array_index(threads->counts, 0)
                             : add_counts(threads, number);
        g_hash_table_insert(threads->live, GUINT_TO_POINTER(number), thread);
    }
    bool was_alone = threads->is_alone;
    threads->is_alone = g_hash_table_size(threads->live) == 1;
    /* If its last turn is still waiting, a round is complete. What a thread did alone is done. */
    if (thread->cpu->batch.block_count > 0 || threads->is_alone || was_alone)
        cpus_drain(&threads->cpus);
    threads->running = thread;
}

void threads_end(struct threads *threads, uint32_t number)
{
    struct thread *thread = g_hash_table_lookup(threads->live, GUINT_TO_POINTER(number));
    if (!thread)
        return;
    thread->cpu->threads--;
    g_hash_table_steal(threads->live, GUINT_TO_POINTER(number));
    if (thread == threads->running) {
        g_clear_pointer(&threads->ended, free_thread);
        threads->ended = thread;
    } else {
        free_thread(thread);
    }
}

void threads_forget(struct threads *threads)
{
    cpus_drain(&threads->cpus);
    for (unsigned i = 0; i < threads->counts->len; i++)
        counts_clear(g_ptr_array_index(threads->counts, i));
    threads->cpus.sampler = (struct sampler){0};
    threads->cpus.instructions = 0;
    excerpts_clear(&threads->cpus.excerpts);
    analysis_forget(threads->cpus.analysis);
}

void threads_mark(struct threads *threads, bool begins)
{
    if (begins && !threads->is_marked)
        threads_forget(threads);
    threads->is_marked |= begins;
    threads->open_markers += begins ? 1 : threads->open_markers > 0 ? -1 : 0;
}

struct batch *threads_batch(struct threads *threads)
{
    struct thread *thread = threads->running;
    struct batch *batch = &thread->cpu->batch;
    bool is_counted = (!threads->only_function || thread->region_depth) &&
                      (!threads->is_marked || threads->open_markers > 0);
    struct counts *counts = is_counted ? thread->counts : &threads->cpus.uncounted;
    if (batch_is_full(batch) || (batch->counts != counts && batch->block_count > 0))
        cpus_drain(&threads->cpus);
    batch->counts = counts;
    batch->thread = thread->number;
    return batch;
}

static const uint64_t *read_runs(struct threads *threads, const uint64_t *words,
                                 const uint64_t *end, unsigned watch)
{
    threads_batch(threads);
    return cpus_read(&threads->cpus, threads->running->cpu, threads->is_alone, words, end, watch);
}

static uint64_t innermost_call(const struct thread *thread)
{
    const GArray *calls = thread->calls;
    return calls->len ? g_array_index(calls, uint64_t, calls->len - 1) : UINT64_MAX;
}

/* A call or a return at `stack` ends every call that is as deep, including those that an exception
 * or a longjmp left. */
static void leave_calls(struct thread *thread, uint64_t stack)
{
    while (thread->calls->len && innermost_call(thread) <= stack)
        thread->calls->len--;
    if (stack >= thread->region_depth)
        thread->region_depth = 0;
}

/* A run of a block that may enter or leave the function. */
static const uint64_t *run_watched(struct threads *threads, const uint64_t *words,
                                   const uint64_t *end)
{
    const struct code *code = threads->cpus.code;
    struct thread *thread = threads->running;
    const uint64_t *next = words + 1 + stream_words(*words);
    if (stream_argument(*words) >= code->layouts->len ||
        stream_words(*words) >= (size_t)(end - words))
        return words;
    unsigned watch = code_layout(code, stream_argument(*words))->watch;
    if (watch & WATCH_ENTRY && !thread->region_depth) {
        thread->region_depth = innermost_call(thread);
        threads->function_ran = true;
    }
    if (read_runs(threads, words, next, 0) != next)
        return words;
    if (watch & (WATCH_CALL | WATCH_RETURN))
        leave_calls(thread, watch & WATCH_CALL ? next[-1] : next[-2]);
    if (watch & WATCH_CALL)
        g_array_append_vals(thread->calls, &next[-1], 1);
    return next;
}

const uint64_t *threads_run(struct threads *threads, const uint64_t *words, const uint64_t *end)
{
    unsigned watch = threads->only_function ? WATCH_ENTRY | WATCH_CALL | WATCH_RETURN : 0;
    const uint64_t *stop = read_runs(threads, words, end, watch);
    return stop == words && watch ? run_watched(threads, words, end) : stop;
}
