#include "record/schedule/target.h"

#include "window/proc/proc.h"

enum { MOST_POLLED_THREADS = 64, BUSY_PART = 4, MOST_METERS = 6 };

struct target *target_new(struct modelled_costs *modelled)
{
    struct target *target = g_new0(struct target, 1);
    target->modelled = modelled_costs_ref(modelled);
    target->images = g_hash_table_new(NULL, NULL);
    target->meters = g_ptr_array_new_with_free_func(rate_meter_free);
    return target;
}

void target_free(struct target *target, struct image_table *images)
{
    GHashTableIter held;
    g_hash_table_iter_init(&held, target->images);
    for (void *image; g_hash_table_iter_next(&held, &image, NULL);)
        image_table_release(images, image);
    g_hash_table_unref(target->images);
    g_clear_pointer(&target->source, window_source_free);
    coverage_clear(&target->coverage);
    g_ptr_array_unref(target->meters);
    modelled_costs_unref(target->modelled);
    g_free(target);
}

/* The model wants a number of its own for each thread. */
static struct window_thread thread_of(uint32_t tid, uint32_t number)
{
    return (struct window_thread){(pid_t)tid, number == THREAD_OTHERS ? tid : number};
}

static uint64_t key_of(const struct image *image, const struct place *place)
{
    return image_key_of(image, (struct record_place){place->mapping, place->origin});
}

bool target_add_sample(struct target *target, struct image *image, const struct sample *sample,
                       const struct place *place)
{
    if (g_hash_table_add(target->images, image))
        image_table_hold(image);
    uint64_t key = key_of(image, place);
    bool is_covered = coverage_has(&target->coverage, key);
    target->recent[target->sample_count++ % RECENT_SAMPLES] = (struct recent_sample){
        key, (pid_t)image->pid, thread_of(sample->tid, place->thread), is_covered};
    double rate = 0;
    for (guint i = target->meters->len; i-- > 0;)
        rate = rate_meter_add_sample(target->meters->pdata[i], sample, key, rate);
    return is_covered;
}

void target_add_meter(struct target *target, struct rate_meter *meter)
{
    if (target->meters->len == MOST_METERS)
        g_ptr_array_remove_index(target->meters, 0);
    g_ptr_array_add(target->meters, meter);
}

void target_poll_meters(struct target *target)
{
    for (guint i = target->meters->len; i-- > 0;)
        if (!rate_meter_poll(target->meters->pdata[i], g_get_monotonic_time()))
            g_ptr_array_remove_index(target->meters, i);
}

static unsigned recent_count(const struct target *target)
{
    return MIN(target->sample_count, RECENT_SAMPLES);
}

/* The newest first. */
static const struct recent_sample *recent_at(const struct target *target, unsigned age)
{
    return &target->recent[(target->sample_count - 1 - age) % RECENT_SAMPLES];
}

struct uncovered target_uncovered(const struct target *target)
{
    struct uncovered uncovered = {0};
    for (unsigned age = 0; age < recent_count(target); age++) {
        uncovered.recent += !recent_at(target, age)->is_covered;
        uncovered.latest = age < LATEST_SAMPLES ? uncovered.recent : uncovered.latest;
    }
    return uncovered;
}

double target_share_of(const struct target *target, pid_t pid)
{
    unsigned samples = 0;
    for (unsigned age = 0; age < recent_count(target); age++)
        samples += recent_at(target, age)->pid == pid;
    return (double)samples / recent_count(target);
}

static gboolean is_running_in(void *image, G_GNUC_UNUSED void *same, void *pid)
{
    return ((struct image *)image)->pid == GPOINTER_TO_UINT(pid) &&
           !((struct image *)image)->has_ended;
}

/* Of the newest uncovered sample among the latest, or else of the newest. */
static const struct image *neediest_image(const struct target *target)
{
    for (unsigned age = 0; age < 2 * LATEST_SAMPLES; age++) {
        const struct recent_sample *sample = recent_at(target, age % LATEST_SAMPLES);
        const struct image *image =
            age >= LATEST_SAMPLES || !sample->is_covered
                ? g_hash_table_find(target->images, is_running_in, GINT_TO_POINTER(sample->pid))
                : NULL;
        if (image)
            return image;
    }
    return NULL;
}

static void add_thread(struct window_request *request, struct window_thread thread)
{
    for (unsigned i = 0; i < request->thread_count; i++)
        if (request->threads[i].tid == thread.tid)
            return;
    if (request->thread_count < WINDOW_MOST_THREADS)
        request->threads[request->thread_count++] = thread;
}

static void add_sampled_threads(struct window_request *request, const struct target *target,
                                unsigned ages, bool are_covered)
{
    for (unsigned age = 0; age < MIN(ages, recent_count(target)); age++) {
        const struct recent_sample *sample = recent_at(target, age);
        if (sample->pid == request->pid && (are_covered || !sample->is_covered))
            add_thread(request, sample->thread);
    }
}

/* One that has only just started has no samples yet, and may share data with those that have. */
static void add_running_threads(struct window_request *request, const struct image *image)
{
    GHashTableIter threads;
    g_hash_table_iter_init(&threads, image->threads);
    for (void *tid, *number; g_hash_table_size(image->threads) <= MOST_POLLED_THREADS &&
                             g_hash_table_iter_next(&threads, &tid, &number);)
        if (proc_thread_state(GPOINTER_TO_INT(tid)) == 'R')
            add_thread(request, thread_of(GPOINTER_TO_UINT(tid), GPOINTER_TO_UINT(number)));
}

bool target_request(const struct target *target, struct window_request *request)
{
    const struct image *image = neediest_image(target);
    if (!image)
        return false;
    request->pid = (pid_t)image->pid;
    add_sampled_threads(request, target, LATEST_SAMPLES, false);
    add_sampled_threads(request, target, RECENT_SAMPLES, true);
    add_running_threads(request, image);
    return true;
}

/* Whether a second thread of the process has a fair part of its recent samples. */
static bool has_busy_threads(const struct target *target, const struct window_request *request)
{
    unsigned most = 0, next_most = 0;
    for (unsigned i = 0; i < request->thread_count; i++) {
        unsigned samples = 0;
        for (unsigned age = 0; age < recent_count(target); age++)
            samples += recent_at(target, age)->thread.tid == request->threads[i].tid;
        next_most = MAX(next_most, MIN(most, samples));
        most = MAX(most, samples);
    }
    return next_most > most / BUSY_PART;
}

struct window_outcome target_add_window(struct target *target, const struct window_request *request,
                                        const struct window *window, struct coverage *gained)
{
    struct window_outcome outcome = {.is_taken = window,
                                     .has_missed_thread = window && window->working_threads < 2 &&
                                                          has_busy_threads(target, request)};
    if (window)
        coverage_add(&target->coverage, window, gained);
    for (unsigned i = 0; i < recent_count(target); i++) {
        struct recent_sample *sample = &target->recent[i];
        if (sample->is_covered)
            continue;
        sample->is_covered = coverage_has(&target->coverage, sample->key);
        outcome.wanted++;
        outcome.caught += sample->is_covered;
    }
    return outcome;
}

uint64_t target_samples_in(const struct target *target, const struct coverage *code)
{
    uint64_t count = 0;
    GHashTableIter images, places;
    g_hash_table_iter_init(&images, target->images);
    for (struct image *image; g_hash_table_iter_next(&images, (void **)&image, NULL);) {
        g_hash_table_iter_init(&places, image->places);
        for (struct place *place; g_hash_table_iter_next(&places, (void **)&place, NULL);)
            count += coverage_has(code, key_of(image, place)) ? place->count : 0;
    }
    return count;
}

unsigned target_release_ended(struct target *target, struct image_table *images)
{
    unsigned waiting = 0;
    GHashTableIter held;
    g_hash_table_iter_init(&held, target->images);
    for (struct image *image; g_hash_table_iter_next(&held, (void **)&image, NULL);) {
        waiting += image->has_ended && target->jobs;
        if (image->has_ended && !target->jobs) {
            g_hash_table_iter_remove(&held);
            image_table_release(images, image);
        }
    }
    return waiting;
}
