/* One window on its way: captured in one background thread, and then modelled in another, so that
 * neither holds up the samples and a new phase of the program need not wait for the model. */
#ifndef LINEFILL_RECORD_SCHEDULE_WINDOW_JOB_H
#define LINEFILL_RECORD_SCHEDULE_WINDOW_JOB_H

#include "machine/machine.h"
#include "record/estimate/modelled_costs.h"
#include "record/schedule/coverage.h"
#include "window/source.h"

struct window_job {
    void *owner;
    struct window_source *source;
    struct window_request request;
    const struct machine *machine;
    struct modelled_costs *modelled;
    unsigned weight;
    atomic_bool should_end, is_cancelled; /* its capture, and its modelling */

    /* From the capture. */
    struct window *window; /* or NULL, with the error */
    GError *error;
    size_t words; /* of its trace */
    struct window_toll toll;
    struct coverage gained;         /* the code that it is the first to run */
    struct window_pace *later_pace; /* see rate_meter_result; or NULL */
    bool is_retake;

    /* From the model. */
    uint64_t instructions; /* that were counted; 0 if it was cancelled */
};

struct window_workers;

struct window_workers *window_workers_new(void);

/* No job may be under way. */
void window_workers_free(struct window_workers *workers);

void window_workers_capture(struct window_workers *workers, struct window_job *job);
void window_workers_model(struct window_workers *workers, struct window_job *job);

/* A job that has finished a stage; NULL if there is none and it may not wait. */
struct window_job *window_workers_collect(struct window_workers *workers, bool waits);

/* In the calling thread, and at its priority. */
void window_job_model(struct window_job *job);

/* About the most CPU time that it takes. */
double window_job_model_seconds(const struct window_job *job);

void window_job_free(struct window_job *job);

#endif
