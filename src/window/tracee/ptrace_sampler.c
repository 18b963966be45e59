#include "window/tracee/ptrace_sampler.h"

#include "window/proc/mappings.h"
#include "window/proc/proc.h"
#include "window/tracee/hold.h"

#include <unistd.h>

enum { STOP_US = 1500, STACK_PAGES = 4 };

struct ptrace_sampler {
    GPtrArray *hold;
    uint8_t stack[STACK_PAGES * PAGE_BYTES];
};

struct ptrace_sampler *ptrace_sampler_new(void)
{
    struct ptrace_sampler *sampler = g_new(struct ptrace_sampler, 1);
    sampler->hold = hold_new();
    return sampler;
}

bool ptrace_sampler_leave(struct ptrace_sampler *sampler)
{
    return hold_leave(sampler->hold);
}

void ptrace_sampler_free(struct ptrace_sampler *sampler)
{
    hold_leave(sampler->hold);
    hold_end(sampler->hold);
    g_free(sampler);
}

enum sample_outcome ptrace_sampler_take(struct ptrace_sampler *sampler, pid_t pid, pid_t tid,
                                        struct stack_sample *sample)
{
    struct held *thread = hold_add(sampler->hold, pid, tid, STOP_IF_RUNNING);
    if (!thread)
        return SAMPLE_MISSED;
    if (!hold_await(sampler->hold, thread, g_get_monotonic_time() + STOP_US)) {
        bool was_only_slow = thread->state == HELD_AWAITED && thread->is_interrupted;
        hold_release(thread);
        return was_only_slow ? SAMPLE_MISSED : SAMPLE_IN_KERNEL;
    }
    const struct registers *registers = &thread->registers;
    *sample = (struct stack_sample){registers_pc(registers), registers_stack(registers),
                                    registers_frame(registers), .stack = sampler->stack};
    int memory = proc_open(tid, "mem");
    ssize_t bytes =
        pread(memory, sampler->stack, sizeof sampler->stack, (off_t)sample->stack_pointer);
    if (memory >= 0)
        close(memory);
    sample->stack_bytes = bytes > 0 && registers_are_native(registers) ? bytes : 0;
    hold_release(thread);
    return SAMPLE_TAKEN;
}

void ptrace_sampler_sleep(struct ptrace_sampler *sampler, int64_t deadline_us)
{
    do {
        hold_tend(sampler->hold);
        hold_prune(sampler->hold);
    } while (sampler->hold->len && tracee_nap(deadline_us));
    int64_t left_us = deadline_us - g_get_monotonic_time();
    if (left_us > 0)
        g_usleep(left_us);
}
