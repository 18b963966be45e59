#include "record/schedule/window_job.h"

#include "window/modelling.h"

#include <sys/resource.h>
#include <unistd.h>

enum { MODEL_NICENESS = 10 };

/* Measured on a Zen 5, for a trace that misses at every access. */
static const double MODEL_SECONDS = 0.03, MODEL_SECONDS_PER_WORD = 60e-9;

struct window_workers {
    GThreadPool *capturing, *modelling;
    GAsyncQueue *finished;
};

static void capture(void *data, void *context)
{
    struct window_job *job = data;
    job->request.should_end = &job->should_end;
    job->window = window_source_take(job->source, &job->request, &job->toll, &job->error);
    job->words = job->window ? job->window->trace.count : 0;
    g_async_queue_push(((struct window_workers *)context)->finished, job);
}

void window_job_model(struct window_job *job)
{
    struct window_results *results = window_results_new(job->modelled, job->window, job->weight);
    struct record_sink sink = window_results_sink(results);
    if (window_model(job->window, job->machine, &job->is_cancelled, &sink))
        job->instructions = window_results_commit(results, job->later_pace);
    window_results_free(results);
    g_clear_pointer(&job->window, window_free);
}

double window_job_model_seconds(const struct window_job *job)
{
    return MODEL_SECONDS + MODEL_SECONDS_PER_WORD * (double)job->words;
}

static void model(void *job, void *context)
{
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + MODEL_NICENESS);
    window_job_model(job);
    g_async_queue_push(((struct window_workers *)context)->finished, job);
}

struct window_workers *window_workers_new(void)
{
    struct window_workers *workers = g_new(struct window_workers, 1);
    *workers = (struct window_workers){g_thread_pool_new(capture, workers, 1, TRUE, NULL),
                                       g_thread_pool_new(model, workers, 1, TRUE, NULL),
                                       g_async_queue_new()};
    return workers;
}

void window_workers_free(struct window_workers *workers)
{
    g_thread_pool_free(workers->capturing, FALSE, TRUE);
    g_thread_pool_free(workers->modelling, FALSE, TRUE);
    g_async_queue_unref(workers->finished);
    g_free(workers);
}

void window_workers_capture(struct window_workers *workers, struct window_job *job)
{
    g_thread_pool_push(workers->capturing, job, NULL);
}

void window_workers_model(struct window_workers *workers, struct window_job *job)
{
    g_thread_pool_push(workers->modelling, job, NULL);
}

struct window_job *window_workers_collect(struct window_workers *workers, bool waits)
{
    return (waits ? g_async_queue_pop : g_async_queue_try_pop)(workers->finished);
}

void window_job_free(struct window_job *job)
{
    g_clear_pointer(&job->window, window_free);
    coverage_clear(&job->gained);
    g_clear_pointer(&job->later_pace, g_atomic_rc_box_release);
    g_clear_error(&job->error);
    g_free(job);
}
