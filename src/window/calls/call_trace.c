#include "window/calls/call_trace.h"

#include "window/calls/call_timer.h"
#include "window/proc/proc.h"
#include "window/tracee/tracer.h"

#include <unistd.h>

enum {
    FIRST_STOP_US = 50000,
    LONGEST_US = 40000,
    STOPS_US = 40, /* of one call, as measured in a guest */
    MOST_CALLS = 64,
    MOST_TIMED_PLACES = 8,
    STACK_BYTES = 16384,
};

/* The quicker calls show what a stop adds, unless none is quick. */
static const double MOST_STOP_NS = 1000 * STOPS_US / 2.0, LEAST_CALL_NS = 100;

/* From one call to the next, at which the noise of the stops is a percent or two. */
static const double RARE_CALL_NS = 200000;

struct job {
    pid_t pid, tid;
    int memory;
    struct call_trace trace;
};

static void clear_call(void *call)
{
    g_free((void *)((struct traced_call *)call)->stack.stack);
}

static void add_call(struct call_trace *trace, const struct held *thread, int memory,
                     uint64_t ran_ns)
{
    const struct registers *registers = &thread->registers;
    uint8_t *stack = g_malloc(STACK_BYTES);
    ssize_t bytes = pread(memory, stack, STACK_BYTES, (off_t)registers_stack(registers));
    struct traced_call call = {registers_entered_call(registers).number,
                               (double)(ran_ns - thread->entered_ns),
                               {registers_pc(registers), registers_stack(registers),
                                registers_frame(registers), stack, .stack_bytes = MAX(bytes, 0)},
                               NULL};
    g_array_append_val(trace->calls, call);
}

static int quickest_first(const void *left, const void *right)
{
    const struct traced_call *a = left, *b = right;
    return (a->cpu_ns > b->cpu_ns) - (a->cpu_ns < b->cpu_ns);
}

static void take_off_stops(struct call_trace *trace)
{
    g_array_sort(trace->calls, quickest_first);
    struct traced_call *calls = (struct traced_call *)trace->calls->data;
    guint count = trace->calls->len;
    double stop_ns = count ? MIN(calls[count / 4].cpu_ns, MOST_STOP_NS) : 0, in_calls = 0;
    for (guint i = 0; i < count; i++)
        in_calls += calls[i].cpu_ns = MAX(calls[i].cpu_ns - stop_ns, LEAST_CALL_NS);
    trace->cpu_ns = MAX(trace->cpu_ns - 2 * stop_ns * count, in_calls);
    trace->lost_seconds = 1e-6 * STOPS_US * count;
}

/* Calls from several callers may pass through one place, and keep their proportions. */
static void time_place(struct call_trace *trace, pid_t tid, int memory, uint64_t pc)
{
    struct call_timing timing = call_timer_run(tid, memory, pc);
    struct traced_call *calls = (struct traced_call *)trace->calls->data;
    double traced_ns = 0;
    trace->lost_seconds += timing.lost_seconds;
    for (guint i = 0; i < trace->calls->len; i++)
        traced_ns += calls[i].stack.pc == pc ? calls[i].cpu_ns : 0;
    for (guint i = 0; timing.is_known && i < trace->calls->len; i++)
        calls[i].cpu_ns *= calls[i].stack.pc == pc ? timing.share * trace->cpu_ns / traced_ns : 1;
}

/* Those that seemed slowest first. */
static void time_quick_calls(struct call_trace *trace, pid_t tid, int memory)
{
    g_autoptr(GHashTable) timed = g_hash_table_new(NULL, NULL);
    for (guint i = trace->calls->len; i-- > 0 && g_hash_table_size(timed) < MOST_TIMED_PLACES;) {
        uint64_t pc = g_array_index(trace->calls, struct traced_call, i).stack.pc;
        if (g_hash_table_add(timed, GSIZE_TO_POINTER(pc)))
            time_place(trace, tid, memory, pc);
    }
}

static void add_untraced(struct call_trace *trace, struct traced_call call)
{
    for (guint i = 0; i < trace->calls->len; i++)
        if (g_array_index(trace->calls, struct traced_call, i).stack.pc == call.stack.pc)
            return;
    call.cpu_ns = LEAST_CALL_NS;
    g_array_append_val(trace->calls, call);
}

static void follow(GPtrArray *hold, void *context)
{
    struct job *job = context;
    struct held *thread = hold_add(hold, job->pid, job->tid, STOP_BY_TIMER);
    if (!thread || !hold_await(hold, thread, g_get_monotonic_time() + FIRST_STOP_US) ||
        !registers_are_native(&thread->registers))
        return;
    uint64_t began_ns = proc_schedule(job->tid).ran_ns;
    int64_t deadline_us = g_get_monotonic_time() + LONGEST_US;
    thread->times_calls = true;
    while (job->trace.calls->len < MOST_CALLS && g_get_monotonic_time() < deadline_us) {
        hold_follow(thread);
        if (!hold_await(hold, thread, deadline_us))
            break;
        add_call(&job->trace, thread, job->memory, proc_schedule(job->tid).ran_ns);
    }
    job->trace.cpu_ns = (double)MAX(proc_schedule(job->tid).ran_ns, began_ns) - (double)began_ns;
    take_off_stops(&job->trace);
}

struct call_trace call_trace_take(pid_t pid, pid_t tid, const GArray *blocking)
{
    struct job job = {pid,
                      tid,
                      proc_open(tid, "mem"),
                      {.calls = g_array_new(FALSE, FALSE, sizeof(struct traced_call))}};
    g_array_set_clear_func(job.trace.calls, clear_call);
    if (job.memory < 0)
        return job.trace;
    tracer_run(follow, &job);
    bool are_frequent = job.trace.cpu_ns < RARE_CALL_NS * job.trace.calls->len;
    for (guint i = 0; are_frequent && i < blocking->len; i++)
        add_untraced(&job.trace, g_array_index(blocking, struct traced_call, i));
    if (are_frequent)
        time_quick_calls(&job.trace, tid, job.memory);
    close(job.memory);
    return job.trace;
}

void call_trace_clear(struct call_trace *trace)
{
    g_clear_pointer(&trace->calls, g_array_unref);
}
