/* For a CPU that isa/ has no folder for: `record` then takes only perf's samples. */
#include "window/calls/call_trace.h"
#include "window/isa/system_calls.h"
#include "window/source.h"
#include "window/tracee/ptrace_sampler.h"

const struct frame_registers frame_registers;

const char *window_unsupported(void)
{
    return "linefill takes windows only on x86-64";
}

struct window_source *window_source_new(G_GNUC_UNUSED const struct machine *machine)
{
    g_assert_not_reached();
}

struct window *window_source_take(G_GNUC_UNUSED struct window_source *source,
                                  G_GNUC_UNUSED const struct window_request *request,
                                  G_GNUC_UNUSED struct window_toll *toll,
                                  G_GNUC_UNUSED GError **error)
{
    g_assert_not_reached();
}

void window_source_free(G_GNUC_UNUSED struct window_source *source)
{
    g_assert_not_reached();
}

void window_sources_finish_calls(void)
{
}

bool window_sources_have_calls(void)
{
    return false;
}

bool ptrace_sampler_leave(G_GNUC_UNUSED struct ptrace_sampler *sampler)
{
    g_assert_not_reached();
}

struct ptrace_sampler *ptrace_sampler_new(void)
{
    g_assert_not_reached();
}

void ptrace_sampler_free(G_GNUC_UNUSED struct ptrace_sampler *sampler)
{
    g_assert_not_reached();
}

enum sample_outcome ptrace_sampler_take(G_GNUC_UNUSED struct ptrace_sampler *sampler,
                                        G_GNUC_UNUSED pid_t pid, G_GNUC_UNUSED pid_t tid,
                                        G_GNUC_UNUSED struct stack_sample *sample)
{
    g_assert_not_reached();
}

void ptrace_sampler_sleep(G_GNUC_UNUSED struct ptrace_sampler *sampler,
                          G_GNUC_UNUSED int64_t deadline_us)
{
    g_assert_not_reached();
}

long system_call_after(G_GNUC_UNUSED const uint8_t *code, G_GNUC_UNUSED size_t size)
{
    return -1;
}

struct call_trace call_trace_take(G_GNUC_UNUSED pid_t pid, G_GNUC_UNUSED pid_t tid,
                                  G_GNUC_UNUSED const GArray *blocking)
{
    g_assert_not_reached();
}

void call_trace_clear(G_GNUC_UNUSED struct call_trace *trace)
{
    g_assert_not_reached();
}
