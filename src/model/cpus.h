/* The modelled CPUs, and the passes that take their batches through the hierarchy and the core.
 *
 * Each live thread has a CPU of its own, up to MAX_CORES; further threads share. The emulator runs
 * threads one after another, so a turn's batch waits until every running thread has had one. The
 * batches then go through the hierarchy a few accesses at a time, as if they ran side by side. */
#ifndef LINEFILL_MODEL_CPUS_H
#define LINEFILL_MODEL_CPUS_H

#include "model/analysis/analysis.h"
#include "model/memory/hierarchy.h"
#include "model/timing/batch_sampler.h"
#include "model/timing/line_lifetime.h"
#include "model/timing/wrong_path.h"
#include "model/what_if/excerpt.h"

struct cpu {
    unsigned threads; /* live ones */
    struct core_caches *caches;
    struct core *core;
    struct predictor predictor;
    struct access_rate access_rate;
    double memory_rate;  /* lines a tick, in its latest timed batch */
    uint64_t last_batch; /* by the count of all CPUs' batches */
    uint64_t began;      /* its batch, by the hierarchy's clock */
    struct wrong_path wrong_path;
    uint32_t accesses_done, wrong_loads_done;
    uint32_t contended_turn;        /* accesses; 0 until its batch meets contention */
    const struct counts *drawn_for; /* NULL until the sampler has chosen for the batch */
    struct sample sample;           /* of its batch */
    bool is_streamed;               /* which goes through the hierarchy as it is read */
    struct batch batch;
};

struct cpus {
    const struct code *code;
    struct hierarchy hierarchy;
    struct sampler sampler;
    struct analysis *analysis;
    struct excerpts excerpts;
    struct cpu *all[MAX_CORES];
    uint32_t turn; /* accesses */
    uint64_t batches;
    uint64_t instructions;   /* counted or not */
    struct counts uncounted; /* takes what happens outside the region, to keep the caches warm */
};

void cpus_init(struct cpus *cpus, const struct code *code, const struct model_options *options);
void cpus_destroy(struct cpus *cpus);

/* A CPU for a new thread. */
struct cpu *cpus_assign(struct cpus *cpus);

/* As unpack_whole, for the CPU's batch. `is_alone` if no other thread is live. */
const uint64_t *cpus_read(struct cpus *cpus, struct cpu *cpu, bool is_alone, const uint64_t *words,
                          const uint64_t *end, unsigned watch);

/* Puts every waiting batch through its passes, and empties it. */
void cpus_drain(struct cpus *cpus);

#endif
