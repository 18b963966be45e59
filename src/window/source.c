#include "window/source.h"

#include "base/error.h"
#include "window/copy/replay.h"
#include "window/induction.h"
#include "window/kernel_counts.h"
#include "window/pause.h"
#include "window/proc/proc.h"
#include "window/proc/ptrace_access.h"
#include "window/regions.h"
#include "window/tracee/tracer.h"
#include "window/warm_up.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>

enum {
    FEWEST_WORDS = 150,                           /* some dozens of accesses */
    ENOUGH_WORDS = 1 << 19,                       /* of a loop that keeps to the same data */
    REFRESH_US = WINDOW_LONGEST_PAUSE_US * 3 / 8, /* of a pause, for the pages of earlier windows */
    FEWEST_EXPECTED_PAGES = 128,
    FIRST_TURN_WORDS = 512,
    LONGEST_SEARCH_US = 40000, /* in which some ten million instructions are replayed */
    LONGEST_BARRIER_US = 3 * LONGEST_SEARCH_US,
};

struct window_source {
    const struct machine *machine;
    struct snapshot *snapshot; /* NULL until it is needed */
    struct translator *translator;
    struct history history;
    unsigned most_expected; /* pages */
};

const char *window_unsupported(void)
{
    return NULL;
}

struct window_source *window_source_new(const struct machine *machine)
{
    struct window_source *source = g_new(struct window_source, 1);
    *source = (struct window_source){machine, .translator = translator_new(),
                                     .most_expected = MOST_EXPECTED_PAGES};
    return source;
}

void window_source_free(struct window_source *source)
{
    g_clear_pointer(&source->snapshot, snapshot_free);
    translator_free(source->translator);
    history_clear(&source->history);
    g_free(source);
}

bool window_sources_have_calls(void)
{
    return tracer_has_stayed();
}

void window_sources_finish_calls(void)
{
    tracer_wait_for_all();
}

static int by_value(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void describe_memory(struct window *window, const struct snapshot *snapshot,
                            const GArray *starts)
{
    g_autoptr(GArray) pages = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < snapshot->runs->len; i++) {
        const struct page_run *run = &g_array_index(snapshot->runs, struct page_run, i);
        g_array_append_vals(pages, &(uint64_t){run->address + run->pages / 2 * PAGE_BYTES}, 1);
    }
    g_array_sort(pages, by_value);
    window->mappings = g_array_ref(snapshot->memory.mappings);
    window->resident_bytes = snapshot->memory.resident_bytes;
    window->regions = regions_find(&snapshot->memory, pages);
    window->stacks = regions_new();
    for (guint i = 0; i < starts->len; i++) {
        const struct thread_start *start = &g_array_index(starts, struct thread_start, i);
        regions_add_stack(window->stacks, window->mappings, start->number,
                          registers_stack(&start->state.registers),
                          registers_thread_pointer(&start->state.registers));
    }
}

static int cpu_apart_from(pid_t busy_thread, const cpu_set_t *allowed)
{
    int cpu = MAX(sched_getcpu(), 0), avoided = proc_thread_cpu(busy_thread);
    while (CPU_COUNT(allowed) > 1 && (cpu == avoided || !CPU_ISSET(cpu, allowed)))
        cpu = (cpu + 1) % CPU_SETSIZE;
    return cpu;
}

struct tracing {
    struct window_replay *replay;
    const struct pause *pause;
    struct footprint *footprint;
    struct induction_search search;
    struct replayed_transfers transfers;
};

/* A lone thread's turns start short, so that even a short window has several readings. */
static bool run_round(struct tracing *tracing, struct trace *trace)
{
    struct window_replay *replay = tracing->replay;
    bool goes_on = window_replay_round(replay, trace);
    if (trace)
        footprint_update(tracing->footprint, trace);
    if (replay->count == 1) {
        induction_search_note(&tracing->search, replay->copy.pid, tracing->footprint,
                              replay->threads->turn->instructions, false);
        replayed_transfers_note(&tracing->transfers, replay->threads);
    }
    replay->turn_words = MIN(2 * replay->turn_words, ARENA_TURN_WORDS);
    return goes_on && !*tracing->pause->request->should_end;
}

/* These two return whether the replay could go on. */
static bool trace_until_settled(struct tracing *tracing, struct trace *trace, size_t fewest_words)
{
    while (trace->count < fewest_words || !footprint_has_settled(tracing->footprint, trace))
        if (!run_round(tracing, trace))
            return false;
    return true;
}

/* The pause itself leaves some threads at a barrier, and they may share data once past it. The way
 * there is left out, since it could fill the trace. */
static bool trace_past_barrier(struct tracing *tracing, struct trace *trace)
{
    struct window_replay *replay = tracing->replay;
    if (!replay->has_spinner || window_replay_working_threads(replay) > 1)
        return true;
    for (int64_t deadline_us = window_replay_cpu_us(replay) + LONGEST_BARRIER_US;
         replay->working_lately < 2;)
        if (window_replay_cpu_us(replay) >= deadline_us || !run_round(tracing, NULL))
            return false;
    return trace_until_settled(tracing, trace, 3 * trace->count);
}

/* A thread that waits for another may take a different course, and never pass the samples. */
static void run_to_samples(struct tracing *tracing, double most_a_second)
{
    struct window_replay *replay = tracing->replay;
    replay->cpu_deadline_us =
        MIN(replay->cpu_deadline_us, window_replay_cpu_us(replay) + LONGEST_SEARCH_US);
    while (!pace_meter_is_done(&tracing->pause->pace, replay->threads->turn->instructions,
                               most_a_second) &&
           run_round(tracing, NULL))
        continue;
}

static void run_replay(struct window_source *source, struct window_replay *replay,
                       struct pause *pause, struct window *window, struct footprint *footprint)
{
    cpu_set_t allowed;
    bool may_move = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    if (may_move)
        copy_share_cpu(&replay->copy, cpu_apart_from(pause->request->threads[0].tid, &allowed));
    double most_a_second = most_instructions_a_second(source->machine);
    translator_watch(source->translator, pause->pace.watches, pause->pace.count);
    replay->cpu_deadline_us = window_replay_cpu_us(replay) + pause->request->longest_us;
    replay->turn_words = replay->count == 1 ? FIRST_TURN_WORDS : ARENA_TURN_WORDS;
    struct tracing tracing = {replay, pause, .footprint = footprint};
    bool goes_on = trace_until_settled(&tracing, &window->trace, ENOUGH_WORDS) &&
                   trace_past_barrier(&tracing, &window->trace);
    pause->toll->was_out_of_time = replay->is_out_of_time;
    if (goes_on)
        run_to_samples(&tracing, most_a_second);
    window->pace = pace_meter_result(&pause->pace, most_a_second);
    window->first_thread = replay->threads->start->tid;
    if (replay->count == 1) {
        induction_search_note(&tracing.search, replay->copy.pid, footprint,
                              replay->threads->turn->instructions, true);
        window->induction_variables = induction_search_finish(&tracing.search, footprint);
        kernel_counts_add(window->induction_variables, replay, footprint, &tracing.transfers);
    }
    if (may_move)
        sched_setaffinity(0, sizeof allowed, &allowed);
}

static bool fill_trace(struct window_source *source, struct pause *pause, struct window *window,
                       struct footprint *footprint, GError **error)
{
    struct window_replay replay;
    bool is_open =
        window_replay_open(&replay, source->snapshot, pause->starts, source->translator, error);
    if (is_open)
        run_replay(source, &replay, pause, window, footprint);
    window->working_threads = window_replay_working_threads(&replay);
    window->obstacle = replay.unknown_instruction
                           ? g_strdup_printf("an instruction that linefill cannot decode or that a "
                                             "copy may not run, at 0x%" PRIx64,
                                             replay.unknown_instruction)
                           : g_strdup(pause->obstacle);
    window_replay_close(&replay);
    return is_open && (window->trace.count >= FEWEST_WORDS ||
                       failure(error, "its windows end early, at %s",
                               window->obstacle ? window->obstacle : "their time limit"));
}

static struct window *replay_window(struct window_source *source, struct pause *pause,
                                    GError **error)
{
    struct window *window = window_new(pause->request->most_words);
    struct footprint footprint;
    footprint_init(&footprint, last_level_lines(source->machine));
    describe_memory(window, source->snapshot, pause->starts);
    if (fill_trace(source, pause, window, &footprint, error)) {
        window_trim(window);
        warm_up_plan(window, &footprint, &source->history, source->machine);
        history_add(&source->history, &footprint);
    } else {
        g_clear_pointer(&window, window_free);
    }
    footprint_destroy(&footprint);
    return window;
}

static bool begin_snapshot(struct window_source *source, const struct window_request *request,
                           GError **error)
{
    if (!source->snapshot && !(source->snapshot = snapshot_new()))
        return failure(error, "there is no memory for its pages: %s", g_strerror(errno));
    for (unsigned i = 0; i < request->thread_count; i++) {
        snapshot_end(source->snapshot);
        if (snapshot_begin(source->snapshot, request->threads[i].tid))
            return true;
    }
    g_autofree char *cause =
        errno == EACCES || errno == EPERM ? ptrace_explain(request->pid, errno) : NULL;
    char state = proc_thread_state(request->pid);
    return failure(error, "%s",
                   cause                   ? cause
                   : state && state != 'Z' ? "/proc has no pagemap of it"
                                           : "its processes ended before a window could be taken");
}

static void expect_pages(struct window_source *source)
{
    struct int_map groups = history_expected_pages(&source->history, source->most_expected);
    for (size_t i = 0; i < groups.capacity; i++)
        if (groups.entries[i].stored_key)
            snapshot_expect(source->snapshot,
                            (groups.entries[i].stored_key - 1) * MOST_PAGES_READ * PAGE_BYTES,
                            groups.entries[i].value);
    int_map_clear(&groups);
    snapshot_expect_code(source->snapshot);
}

/* Scattered pages take several times as long to read as runs of them. */
static void limit_expected_pages(struct window_source *source, int64_t refresh_us)
{
    int64_t pages = (int64_t)source->most_expected * REFRESH_US / MAX(refresh_us, REFRESH_US / 2);
    source->most_expected = CLAMP(pages, FEWEST_EXPECTED_PAGES, MOST_EXPECTED_PAGES);
}

struct window *window_source_take(struct window_source *source,
                                  const struct window_request *request, struct window_toll *toll,
                                  GError **error)
{
    *toll = (struct window_toll){0};
    struct window *window = NULL;
    if (begin_snapshot(source, request, error)) {
        expect_pages(source);
        struct pause pause = {request, source->snapshot, toll, .starts = thread_starts_new()};
        bool is_taken = pause_take(&pause, error);
        pace_meter_stop(&pause.pace);
        limit_expected_pages(source, pause.refresh_us);
        window = is_taken ? replay_window(source, &pause, error) : NULL;
        g_array_unref(pause.starts);
        g_free(pause.obstacle);
    }
    if (source->snapshot)
        snapshot_end(source->snapshot);
    return window;
}
