#include "record/schedule/call_tracing.h"

static const double LEAST_SECONDS = 0.02; /* two of the ticks in which the kernel gives it */
static const double LEAST_SHARE = 0.1;    /* over the time in user code */
static const double GROWTH = 4;           /* of the kernel's time, from one trace to the next */

bool image_needs_call_trace(const struct image *image)
{
    const struct kernel_time *time = &image->kernel;
    double user_seconds = time->last.user_seconds - time->first.user_seconds;
    return !image->has_ended &&
           kernel_time_seconds(time) >= MAX(MAX(LEAST_SECONDS, LEAST_SHARE * user_seconds),
                                            GROWTH * time->seconds_when_traced);
}

static void *trace(void *context)
{
    struct call_tracing *tracing = context;
    tracing->trace = call_trace_take(tracing->pid, tracing->tid, tracing->blocking);
    tracing->is_done = true;
    return NULL;
}

static GArray *blocking_calls(const struct kernel_time *time, uint32_t thread)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(struct traced_call));
    GHashTableIter places;
    g_hash_table_iter_init(&places, time->places);
    for (struct kernel_place *place; g_hash_table_iter_next(&places, (void **)&place, NULL);)
        if (place->thread == thread && place->call != NO_CALL &&
            place->weights[SAMPLE_OF_BLOCKING] > 0)
            g_array_append_vals(
                calls,
                &(struct traced_call){.stack.pc = place->place.address + frame_registers.call_bytes,
                                      .known = place},
                1);
    return calls;
}

void call_tracing_start(struct call_tracing *tracing, struct image *image, pid_t tid)
{
    image_table_hold(image);
    image->kernel.seconds_when_traced = kernel_time_seconds(&image->kernel);
    *tracing =
        (struct call_tracing){.image = image,
                              .pid = (pid_t)image->pid,
                              .tid = tid,
                              blocking_calls(&image->kernel, image_thread_number(image, tid))};
    tracing->thread = g_thread_new("call trace", trace, tracing);
}

double call_tracing_collect(struct call_tracing *tracing, struct image_table *images, bool waits)
{
    if (!tracing->thread || (!waits && !tracing->is_done))
        return 0;
    g_thread_join(g_steal_pointer(&tracing->thread));
    struct image *image = tracing->image;
    for (guint i = 0; i < tracing->trace.calls->len; i++) {
        const struct traced_call *call =
            &g_array_index(tracing->trace.calls, struct traced_call, i);
        if (call->known)
            kernel_time_add(&image->kernel, call->known, SAMPLE_OF_TRACED_CALL, call->cpu_ns);
        else
            image_add_kernel_sample(image, &(struct sample){image->pid, tracing->tid, call->stack,
                                                            .period = call->cpu_ns,
                                                            .kind = SAMPLE_OF_TRACED_CALL,
                                                            .call = call->number});
    }
    image->kernel.traced_ns += tracing->trace.cpu_ns;
    g_array_unref(tracing->blocking);
    call_trace_clear(&tracing->trace);
    image_table_release(images, image);
    return tracing->trace.lost_seconds;
}
