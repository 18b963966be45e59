/* A program that may have windows: a process and those that it forks, which share their costs. */
#ifndef LINEFILL_RECORD_SCHEDULE_TARGET_H
#define LINEFILL_RECORD_SCHEDULE_TARGET_H

#include "record/image/image_table.h"
#include "record/schedule/coverage.h"
#include "record/schedule/rate_meter.h"
#include "record/schedule/urgency.h"
#include "window/source.h"

struct recent_sample {
    uint64_t key;
    pid_t pid;
    struct window_thread thread;
    bool is_covered;
};

struct target {
    struct modelled_costs *modelled;
    GHashTable *images;           /* a set of those that have samples, which it holds */
    struct window_source *source; /* NULL until it is needed, or once it has made way */
    struct coverage coverage;
    GPtrArray *meters; /* struct rate_meter, of its latest windows */
    struct window_need need;
    unsigned most_weight; /* of its windows that have been modelled */
    unsigned jobs;
    const char *hindrance; /* why its uncovered code has no window; NULL if nothing is in the way */
    uint64_t sample_count;
    struct recent_sample recent[RECENT_SAMPLES];
};

struct target *target_new(struct modelled_costs *modelled);

/* It has no jobs. */
void target_free(struct target *target, struct image_table *images);

/* Returns whether it is in code that a window has run. */
bool target_add_sample(struct target *target, struct image *image, const struct sample *sample,
                       const struct place *place);

struct uncovered target_uncovered(const struct target *target);

/* A process's share of the recent samples. */
double target_share_of(const struct target *target, pid_t pid);

/* Chooses the process and the threads. False if none that was sampled lately is left. */
bool target_request(const struct target *target, struct window_request *request);

/* `window` is NULL if the attempt failed. `gained` gets the code that no other has run. */
struct window_outcome target_add_window(struct target *target, const struct window_request *request,
                                        const struct window *window, struct coverage *gained);

/* Takes over the meter, in place of the oldest if there are several. */
void target_add_meter(struct target *target, struct rate_meter *meter);
void target_poll_meters(struct target *target);

/* How many of the samples so far lie in some code. */
uint64_t target_samples_in(const struct target *target, const struct coverage *code);

/* An image that has ended is handed on once no window of the program is on its way. Returns how
 * many have to wait. */
unsigned target_release_ended(struct target *target, struct image_table *images);

#endif
