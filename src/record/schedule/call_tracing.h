/* Has a process's system calls traced in the background when it spends much time in the kernel, and
 * again each time that has grown several times over. */
#ifndef LINEFILL_RECORD_SCHEDULE_CALL_TRACING_H
#define LINEFILL_RECORD_SCHEDULE_CALL_TRACING_H

#include "record/image/image_table.h"
#include "window/calls/call_trace.h"

#include <stdatomic.h>

/* All zeros is an idle one. */
struct call_tracing {
    GThread *thread; /* NULL while it is idle */
    struct image *image;
    pid_t pid, tid;
    GArray *blocking; /* see call_trace_take */
    struct call_trace trace;
    atomic_bool is_done;
};

bool image_needs_call_trace(const struct image *image);

void call_tracing_start(struct call_tracing *tracing, struct image *image, pid_t tid);

/* Adds a trace that is done to its image. Returns the seconds that it cost the program. */
double call_tracing_collect(struct call_tracing *tracing, struct image_table *images, bool waits);

#endif
