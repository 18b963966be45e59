/* Times a few of a thread's system calls where the kernel may not be sampled. ptrace finds them,
 * and times the slow ones; call_timer.h times the rest. */
#ifndef LINEFILL_WINDOW_CALLS_CALL_TRACE_H
#define LINEFILL_WINDOW_CALLS_CALL_TRACE_H

#include "window/isa/stack_sample.h"

#include <glib.h>
#include <sys/types.h>

struct traced_call {
    long number;
    double cpu_ns;             /* less what the stops took */
    struct stack_sample stack; /* its pc is past the instruction */
    void *known;               /* the caller's own, for a call that it gave; else NULL */
};

struct call_trace {
    GArray *calls;       /* struct traced_call, whose stacks it owns */
    double cpu_ns;       /* the thread's, over the whole trace, and likewise less the stops */
    double lost_seconds; /* that it cost the thread */
};

/* `blocking` is a traced_call, with only its pc, for each place where the thread is known to block.
 * A thread that is being traced is slow, so it seldom has to wait. The result has no CPU time if
 * the thread could not be stopped. SIGCHLD must be blocked in every thread. */
struct call_trace call_trace_take(pid_t pid, pid_t tid, const GArray *blocking);
void call_trace_clear(struct call_trace *trace);

#endif
