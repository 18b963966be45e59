#include "record/schedule/scheduler.h"

#include "record/schedule/budget.h"
#include "record/schedule/call_tracing.h"
#include "record/schedule/load.h"
#include "record/schedule/target.h"
#include "record/schedule/window_job.h"

enum {
    WINDOW_WORDS = 4 << 20, /* twice through a list that fills a large last-level cache */
    /* These bound linefill's memory. */
    MOST_WAITING_WORDS = 2 * WINDOW_WORDS,
    MOST_WAITING_JOBS = 64,
    MOST_WAITING_IMAGES = 256,
    MOST_SOURCES = 4,
    MISSED_THREAD_DISCOUNT = 64, /* such a window counts only where there is no other */
};

/* Windows grow apart, so one counts for as much as the CPU time before it, in these units. */
static const double WEIGHT_SECONDS = 0.05;

/* A command's user is kept waiting for a window only if it explains as large a share of the time as
 * the wait adds, within these bounds; or if the wait is short, and it is from so many times later
 * in the run than any other that was modelled. */
static const double LEAST_GAIN = 0.01, AMPLE_GAIN = 0.1, SHORT_WAIT = 0.05;
static const unsigned MUCH_LATER = 3;

static const double CROWDED = 0.5; /* see struct load */

struct scheduler {
    struct image_table *images;
    struct schedule_options options;
    struct budget budget;
    struct load load;
    double now_seconds;
    GHashTable *targets; /* by their modelled costs */
    GHashTable *sampled; /* a set of those that have had a sample in this round */
    GQueue with_sources; /* likewise, the least recently used first */
    struct {
        uint32_t pid;
        pid_t tid;
    } busy; /* the thread of the latest sample */
    struct call_tracing tracing;
    /* Traces of calls take turns with windows of hot code. */
    bool has_traced_last, owes_window;

    struct window_workers *workers;
    GThread *freeing; /* the sources, once it has finished */
    struct window_job *capturing, *modelling;
    GQueue waiting; /* for the model */
    size_t waiting_words;

    GStringChunk *clauses;
    const char *over_budget;
    GHashTable *hindered; /* from one of those clauses, or NULL, to a count of samples */
    struct window_summary summary;
};

static double clock_seconds(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static void on_sample(void *context, struct image *image, const struct sample *sample,
                      const struct place *place)
{
    struct scheduler *scheduler = context;
    struct target *target = g_hash_table_lookup(scheduler->targets, image->modelled);
    if (!target)
        g_hash_table_insert(scheduler->targets, image->modelled,
                            target = target_new(image->modelled));
    g_hash_table_add(scheduler->sampled, target);
    scheduler->busy.pid = image->pid;
    scheduler->busy.tid = (pid_t)sample->tid;
    target->need.cpu_seconds += 1 / scheduler->options.hertz;
    if (target_add_sample(target, image, sample, place))
        return;
    gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(scheduler->hindered, target->hindrance));
    g_hash_table_insert(scheduler->hindered, (char *)target->hindrance,
                        GSIZE_TO_POINTER(count + 1));
}

struct scheduler *scheduler_new(struct image_table *images, struct schedule_options options)
{
    struct scheduler *scheduler = g_new(struct scheduler, 1);
    *scheduler = (struct scheduler){images,
                                    options,
                                    budget_new(options.overhead, options.is_attached),
                                    .targets = g_hash_table_new(NULL, NULL),
                                    .sampled = g_hash_table_new(NULL, NULL),
                                    .workers = window_workers_new(),
                                    .clauses = g_string_chunk_new(PATH_MAX),
                                    .hindered = g_hash_table_new(NULL, NULL)};
    g_autofree char *clause = g_strdup_printf(
        "more windows would have cost it over the %g%% that --overhead allows. Raise "
        "that, or record for longer",
        100 * options.overhead);
    scheduler->over_budget = g_string_chunk_insert(scheduler->clauses, clause);
    image_table_listen(images, (struct sample_listener){on_sample, scheduler});
    return scheduler;
}

void scheduler_free(struct scheduler *scheduler)
{
    g_clear_pointer(&scheduler->freeing, g_thread_join);
    window_workers_free(scheduler->workers);
    g_hash_table_unref(scheduler->targets);
    g_hash_table_unref(scheduler->sampled);
    g_hash_table_unref(scheduler->hindered);
    g_string_chunk_free(scheduler->clauses);
    g_free(scheduler);
}

/* Each holds pages and translations. */
static struct window_source *source_of(struct scheduler *scheduler, struct target *target)
{
    g_queue_remove(&scheduler->with_sources, target);
    g_queue_push_tail(&scheduler->with_sources, target);
    if (scheduler->with_sources.length > MOST_SOURCES) {
        struct target *oldest = g_queue_pop_head(&scheduler->with_sources);
        g_clear_pointer(&oldest->source, window_source_free);
    }
    if (!target->source)
        target->source = window_source_new(scheduler->options.machine);
    return target->source;
}

static void start_capture(struct scheduler *scheduler, struct target *target, double replay_seconds)
{
    struct window_request request = {.most_words = WINDOW_WORDS,
                                     .longest_us = (int64_t)(replay_seconds * G_USEC_PER_SEC)};
    if (!target_request(target, &request))
        return;
    struct window_job *job = scheduler->capturing = g_new(struct window_job, 1);
    *job = (struct window_job){
        target,
        source_of(scheduler, target),
        request,
        scheduler->options.machine,
        target->modelled,
        .weight = 1 + (unsigned)MIN(target->need.cpu_seconds / WEIGHT_SECONDS, UINT16_MAX)};
    target->jobs++;
    scheduler->has_traced_last = false;
    window_workers_capture(scheduler->workers, job);
}

static enum urgency urgency_of(const struct scheduler *scheduler, struct target *target)
{
    if (target_release_ended(target, scheduler->images) > MOST_WAITING_IMAGES)
        return URGENCY_NONE;
    enum urgency urgency =
        window_urgency(&target->need, target_uncovered(target), scheduler->now_seconds);
    bool is_forced =
        budget_is_unlimited(&scheduler->budget) && target->sample_count >= LATEST_SAMPLES;
    return MAX(urgency, is_forced ? URGENCY_LOW : URGENCY_NONE);
}

static double replay_seconds_for(const struct scheduler *scheduler, const struct target *target,
                                 enum urgency urgency)
{
    return budget_window(&scheduler->budget, urgency, window_replay_seconds(&target->need));
}

static void consider_capture(struct scheduler *scheduler)
{
    bool has_room = scheduler->waiting_words < MOST_WAITING_WORDS &&
                    scheduler->waiting.length < MOST_WAITING_JOBS;
    struct target *neediest = NULL;
    enum urgency most = URGENCY_NONE;
    GHashTableIter sampled;
    g_hash_table_iter_init(&sampled, scheduler->sampled);
    for (struct target *target; g_hash_table_iter_next(&sampled, (void **)&target, NULL);) {
        enum urgency urgency = urgency_of(scheduler, target);
        if (urgency > URGENCY_LOW && replay_seconds_for(scheduler, target, urgency) == 0 &&
            !target->hindrance)
            target->hindrance = scheduler->over_budget;
        if (urgency > most || (neediest && urgency == most &&
                               target->need.attempt_seconds < neediest->need.attempt_seconds)) {
            neediest = target;
            most = urgency;
        }
    }
    scheduler->owes_window = most == URGENCY_HIGH && has_room && scheduler->has_traced_last;
    double replay_seconds =
        neediest && has_room ? replay_seconds_for(scheduler, neediest, most) : 0;
    if (replay_seconds > 0)
        start_capture(scheduler, neediest, replay_seconds);
}

static void consider_call_trace(struct scheduler *scheduler)
{
    struct image *image = g_hash_table_lookup(image_table_running(scheduler->images),
                                              GUINT_TO_POINTER(scheduler->busy.pid));
    if (!scheduler->options.traces_calls || scheduler->owes_window || !image ||
        !image_needs_call_trace(image) || !budget_allows_pause(&scheduler->budget))
        return;
    call_tracing_start(&scheduler->tracing, image, scheduler->busy.tid);
    scheduler->owes_window = scheduler->has_traced_last = true;
}

static struct window_job *next_waiting(struct scheduler *scheduler)
{
    struct window_job *job = g_queue_pop_head(&scheduler->waiting);
    scheduler->waiting_words -= job->words;
    return job;
}

static void consider_modelling(struct scheduler *scheduler)
{
    const struct window_job *next = g_queue_peek_head(&scheduler->waiting);
    bool would_delay_retake = next && window_needs_retake(&((struct target *)next->owner)->need);
    bool would_rather_wait = (scheduler->load.crowding > CROWDED || would_delay_retake) &&
                             scheduler->waiting_words < MOST_WAITING_WORDS / 2 &&
                             scheduler->waiting.length < MOST_WAITING_JOBS / 2;
    if (next && budget_allows_modelling(&scheduler->budget, window_job_model_seconds(next),
                                        would_rather_wait))
        window_workers_model(scheduler->workers, scheduler->modelling = next_waiting(scheduler));
}

static void end_job(struct scheduler *scheduler, struct window_job *job)
{
    struct target *target = job->owner;
    target->jobs--;
    target->most_weight = MAX(target->most_weight, job->instructions ? job->weight : 0);
    scheduler->summary.count += job->instructions > 0;
    scheduler->summary.instructions += job->instructions;
    window_job_free(job);
}

static const char *hindrance_of(const struct scheduler *scheduler, const struct window_job *job)
{
    if (job->window && !job->window->obstacle)
        return NULL;
    g_autofree char *clause =
        job->window ? g_strconcat("its windows end early, at ", job->window->obstacle, NULL)
                    : g_strdup(job->error->message);
    return g_string_chunk_insert_const(scheduler->clauses, clause);
}

/* A pause holds up only the process's part of the program. The scout's CPU time is that same pause,
 * and has been charged already. */
static void on_captured(struct scheduler *scheduler, struct window_job *job)
{
    struct target *target = job->owner;
    scheduler->capturing = NULL;
    budget_charge(
        &scheduler->budget,
        job->toll.paused_seconds *
            MAX(target_share_of(target, job->request.pid) - scheduler->budget.cpu_price, 0));
    struct window_outcome outcome =
        target_add_window(target, &job->request, job->window, &job->gained);
    outcome.was_out_of_time = job->toll.was_out_of_time;
    outcome.has_missed_thread |= job->toll.has_missed_thread;
    job->is_retake = target->need.retakes > 0 && !outcome.has_missed_thread;
    window_need_update(&target->need, outcome, scheduler->now_seconds);
    target->hindrance = window_was_useful(outcome) ? NULL : hindrance_of(scheduler, job);
    if (!job->window) {
        end_job(scheduler, job);
        return;
    }
    struct rate_meter *meter =
        rate_meter_new(job->window, job->request.pid, most_instructions_a_second(job->machine));
    if (meter) {
        job->later_pace = rate_meter_result(meter);
        target_add_meter(target, meter);
    }
    job->weight *= outcome.has_missed_thread ? 1 : MISSED_THREAD_DISCOUNT;
    scheduler->waiting_words += job->words;
    g_queue_push_tail(&scheduler->waiting, job);
}

static void on_stage_done(struct scheduler *scheduler, struct window_job *job)
{
    if (job == scheduler->capturing)
        on_captured(scheduler, job);
    else
        end_job(scheduler, g_steal_pointer(&scheduler->modelling));
}

static void settle_accounts(struct scheduler *scheduler, double sampling_cost)
{
    struct budget *budget = &scheduler->budget;
    double now = clock_seconds(),
           elapsed = scheduler->now_seconds ? now - scheduler->now_seconds : 0;
    scheduler->now_seconds = now;
    double cpu_seconds = load_measure(&scheduler->load, scheduler->busy.tid,
                                      1 + !!scheduler->capturing + !!scheduler->modelling, elapsed);
    budget->cpu_price = load_cpu_price(&scheduler->load);
    budget_earn(budget, elapsed);
    budget_charge_cpu(budget, cpu_seconds);
    budget_charge(budget, elapsed * sampling_cost);
}

/* With `are_all_over`, even those whose program goes on. */
static void drop_ended_targets(struct scheduler *scheduler, bool are_all_over)
{
    GHashTableIter targets;
    g_hash_table_iter_init(&targets, scheduler->targets);
    for (struct target *target; g_hash_table_iter_next(&targets, NULL, (void **)&target);) {
        target_release_ended(target, scheduler->images);
        if (!are_all_over && (target->jobs || target->modelled->references > 1))
            continue;
        g_hash_table_iter_remove(&targets);
        g_queue_remove(&scheduler->with_sources, target);
        target_free(target, scheduler->images);
    }
}

static void poll_meters(void *target, G_GNUC_UNUSED void *same, G_GNUC_UNUSED void *context)
{
    target_poll_meters(target);
}

void scheduler_tick(struct scheduler *scheduler, double sampling_cost)
{
    settle_accounts(scheduler, sampling_cost);
    for (struct window_job *job; (job = window_workers_collect(scheduler->workers, false));)
        on_stage_done(scheduler, job);
    budget_charge(&scheduler->budget,
                  call_tracing_collect(&scheduler->tracing, scheduler->images, false));
    if (!scheduler->capturing && !scheduler->tracing.thread)
        consider_call_trace(scheduler);
    bool may_overlap = budget_allows_overlap(&scheduler->budget, scheduler->load.allowed_cpus);
    if (!scheduler->capturing && !scheduler->tracing.thread &&
        (may_overlap || !scheduler->modelling))
        consider_capture(scheduler);
    if (!scheduler->modelling && (may_overlap || !scheduler->capturing))
        consider_modelling(scheduler);
    g_hash_table_foreach(scheduler->sampled, poll_meters, NULL);
    g_hash_table_remove_all(scheduler->sampled);
    drop_ended_targets(scheduler, false);
}

static bool is_worth_waiting_for(const struct scheduler *scheduler, const struct window_job *job)
{
    const struct target *target = job->owner;
    double wait = window_job_model_seconds(job) / target->need.cpu_seconds;
    return scheduler->options.is_attached || budget_is_unlimited(&scheduler->budget) ||
           job->is_retake ||
           (job->weight >= MUCH_LATER * target->most_weight &&
            (wait <= SHORT_WAIT || !target->most_weight)) ||
           (double)target_samples_in(target, &job->gained) >=
               CLAMP(wait, LEAST_GAIN, AMPLE_GAIN) * (double)target->sample_count;
}

static const char *main_hindrance(GHashTable *hindered)
{
    const char *main = NULL;
    gsize most = 0;
    GHashTableIter counts;
    g_hash_table_iter_init(&counts, hindered);
    for (void *clause, *count; g_hash_table_iter_next(&counts, &clause, &count);) {
        main = GPOINTER_TO_SIZE(count) > most ? clause : main;
        most = MAX(most, GPOINTER_TO_SIZE(count));
    }
    return main;
}

static void *free_sources(void *sources)
{
    g_slist_free_full(sources, (GDestroyNotify)window_source_free);
    return NULL;
}

/* Giving back their pages takes 10 ms, which need not hold up the report. */
static void start_freeing_sources(struct scheduler *scheduler)
{
    GSList *sources = NULL;
    for (struct target *target; (target = g_queue_pop_head(&scheduler->with_sources));)
        sources = g_slist_prepend(sources, g_steal_pointer(&target->source));
    scheduler->freeing = g_thread_new("free", free_sources, sources);
}

const struct window_summary *scheduler_finish(struct scheduler *scheduler, bool wants_results)
{
    if (scheduler->capturing)
        scheduler->capturing->should_end = true;
    if (scheduler->modelling)
        scheduler->modelling->is_cancelled =
            !wants_results || !is_worth_waiting_for(scheduler, scheduler->modelling);
    call_tracing_collect(&scheduler->tracing, scheduler->images, true);
    while (scheduler->capturing || scheduler->modelling)
        on_stage_done(scheduler, window_workers_collect(scheduler->workers, true));
    start_freeing_sources(scheduler);
    while (scheduler->waiting.length) {
        struct window_job *job = g_queue_pop_tail(&scheduler->waiting);
        if (wants_results && is_worth_waiting_for(scheduler, job))
            window_job_model(job);
        end_job(scheduler, job);
    }
    image_table_listen(scheduler->images, (struct sample_listener){0});
    drop_ended_targets(scheduler, true);
    scheduler->summary.hindrance = main_hindrance(scheduler->hindered);
    return &scheduler->summary;
}
