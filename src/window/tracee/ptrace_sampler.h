/* Samples threads through ptrace, where perf_event is forbidden. */
#ifndef LINEFILL_WINDOW_TRACEE_PTRACE_SAMPLER_H
#define LINEFILL_WINDOW_TRACEE_PTRACE_SAMPLER_H

#include "window/isa/stack_sample.h"

#include <stdbool.h>
#include <sys/types.h>

/* It belongs to the thread that made it. SIGCHLD must be blocked in every thread. */
struct ptrace_sampler;

struct ptrace_sampler *ptrace_sampler_new(void);

/* Lets go of the program. False if a thread is blocked in the rest of a call that a sample cut
 * short. ptrace_sampler_free waits for that. */
bool ptrace_sampler_leave(struct ptrace_sampler *sampler);
void ptrace_sampler_free(struct ptrace_sampler *sampler);

enum sample_outcome {
    SAMPLE_TAKEN,
    SAMPLE_IN_KERNEL,
    SAMPLE_MISSED, /* it is waiting for a CPU, or has another tracer */
};

/* Of a thread that is running. The stack's bytes hold until the next call. */
enum sample_outcome ptrace_sampler_take(struct ptrace_sampler *sampler, pid_t pid, pid_t tid,
                                        struct stack_sample *sample);

/* Sleeps, while it serves the threads that it has yet to let go of. */
void ptrace_sampler_sleep(struct ptrace_sampler *sampler, int64_t deadline_us);

#endif
