/* The model's second stage: it times the batches that have been through the hierarchy, and analyses
 * them. Nothing that it works out goes back to the first, so it may lag behind, on another CPU,
 * and the results are the same.
 *
 * While it lags, it owns its own fields and the timing part of each thread's counts, and it reads
 * the code. timing_stage_finish hands all of that back. */
#ifndef LINEFILL_MODEL_TIMING_STAGE_H
#define LINEFILL_MODEL_TIMING_STAGE_H

#include "model/analysis/analysis.h"
#include "model/memory/hierarchy.h"
#include "model/spare_cpu.h"
#include "model/timing/branch_predictor.h"
#include "model/timing/core.h"
#include "model/timing/line_lifetime.h"
#include "model/what_if/excerpt.h"

struct timed_cpu {
    struct core *core;
    struct predictor predictor;
    struct access_rate access_rate;
    double memory_rate; /* lines a tick, in its latest timed batch */
};

/* What the first stage knows of a batch. */
struct timing_job {
    unsigned cpu;
    struct sample sample;
    uint64_t uses;    /* by which the hierarchy's clock went on over it */
    uint64_t running; /* a bit for each other CPU that ran beside it */
    bool is_counted;
    bool is_predicted; /* already: the first stage then owns the CPU's predictor */
};

struct timing_stage {
    const struct code *code;
    struct analysis *analysis;
    struct excerpts excerpts;
    struct timed_cpu *cpus[MAX_CORES];
    /* The rest is private, and NULL unless it lags. */
    GByteArray *filling, *handed_over;
    struct batch *batch;
    struct spare_cpu spare;
};

void timing_stage_init(struct timing_stage *stage, const struct code *code,
                       const struct model_options *options);
void timing_stage_destroy(struct timing_stage *stage);

struct timed_cpu *timing_stage_add_cpu(struct timing_stage *stage, unsigned number);

/* These two take effect in order. They copy what they need. */
void timing_stage_add_batch(struct timing_stage *stage, struct timing_job job, struct batch *batch);
void timing_stage_add_message(struct timing_stage *stage, const uint64_t *message);

/* Returns once all that was added has taken effect, and it has no thread. */
void timing_stage_finish(struct timing_stage *stage);

#endif
