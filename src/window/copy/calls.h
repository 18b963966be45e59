/* Answers a copy's system calls, none of which reaches the kernel. Some need no more than the
 * copy's own memory. For the others, the program's results are noted, in a log for each thread. */
#ifndef LINEFILL_WINDOW_COPY_CALLS_H
#define LINEFILL_WINDOW_COPY_CALLS_H

#include "window/copy/copy.h"

/* Whether the copy must be told what the program got. */
bool call_needs_program(long number);

/* For the other calls. Each of these is given a thread that has halted after a system call
 * instruction, and returns false if that cannot go on. */
bool call_emulate(const struct copy *copy, struct copy_thread *thread);

/* False while it waits for another thread. */
bool call_is_over(const struct copy *copy, struct copy_thread *thread);

struct logged_call;

/* An array of them, which the caller unrefs. */
GPtrArray *call_log_new(void);

/* Adds the call that a paused thread of the program has just made, with what it wrote to the pages
 * that the snapshot holds. */
const struct logged_call *call_log_add(GPtrArray *log, const struct snapshot *snapshot,
                                       const struct registers *after);

bool call_replay(const struct logged_call *logged, struct copy *copy, struct copy_thread *thread);

#endif
