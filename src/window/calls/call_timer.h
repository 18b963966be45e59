/* Times a system call that is too quick for ptrace, whose stops take longer than it does.
 *
 * Hardware breakpoints note the thread's CPU time at the call's instruction, on its return, and one
 * instruction later. The last interval is what a breakpoint costs. The thread is never stopped. */
#ifndef LINEFILL_WINDOW_CALLS_CALL_TIMER_H
#define LINEFILL_WINDOW_CALLS_CALL_TIMER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct call_timing {
    bool is_known;
    double share;        /* of the thread's CPU time */
    double lost_seconds; /* to the breakpoints */
};

/* `memory` is its /proc/PID/mem. It is not known if the call is rare, or there are no breakpoints
 * to be had. */
struct call_timing call_timer_run(pid_t tid, int memory, uint64_t return_address);

#endif
