/* A source of samples, which tells `images` what happens to the program. */
#ifndef LINEFILL_RECORD_SAMPLING_SAMPLER_H
#define LINEFILL_RECORD_SAMPLING_SAMPLER_H

#include "record/image/image_table.h"

struct sampler {
    /* Waits for about a round, and passes on what has happened. */
    void (*read_samples)(struct sampler *sampler, struct image_table *images);
    /* Passes on the rest, and lets go of the program. */
    void (*finish)(struct sampler *sampler, struct image_table *images);
    void (*free)(struct sampler *sampler);

    const char *event;  /* "cpu-clock", "cycles", "ptrace", or a memory event's name */
    double period;      /* that counts as one sample; 0 if it varies */
    double hertz;       /* samples in a second of CPU time; 0 if they do not stand for time */
    double cost;        /* the share of its time that sampling takes from a busy program, lately */
    const char *remark; /* a sentence for the reader; or NULL */
    int64_t from_us;    /* earlier samples are dropped */
    uint64_t lost;      /* records that the kernel had no room for */
    uint64_t instructions; /* by the PMU, once it has finished; or 0 */
    bool has_small_rings;  /* for want of memory that this user may lock */
    bool samples_kernel;
    void (*finish_calls)(struct sampler *sampler); /* NULL if it stops no thread */
    bool has_call_to_finish;                       /* see ptrace_sampler_leave */
    bool is_throttled;                             /* the kernel paused the sampling */
};

/* What is sampled: a child that has yet to exec, or a running process. */
struct sampled_program {
    pid_t pid;
    bool is_running;
    const char *command;
    double overhead; /* the share of its time that it may lose */
};

/* Each round takes a CPU from a busy service for a moment. A command may be over in a few. */
static inline int64_t sampler_round_us(const struct sampled_program *program)
{
    return program->is_running ? 20000 : 10000;
}

#endif
