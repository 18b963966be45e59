/* Ends with 0 if the kernel allows what its argument names: perf, kernel (its samples), pmu,
 * breakpoint or ptrace. */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int open_event(unsigned type, unsigned config, bool in_kernel)
{
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = type,
                                    .config = config,
                                    .exclude_kernel = !in_kernel,
                                    .exclude_hv = 1};
    return syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) < 0;
}

static int open_breakpoint(void)
{
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_BREAKPOINT,
                                    .bp_type = HW_BREAKPOINT_X,
                                    .bp_addr = (unsigned long)open_event,
                                    .bp_len = sizeof(long),
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    int fd = syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    long hits = 0;
    int (*volatile watched)(unsigned, unsigned, bool) = open_event;
    watched(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, false);
    return read(fd, &hits, sizeof hits) < 0 || hits == 0;
}

/* Yama lets a parent trace its child where it forbids this. */
static int trace_sibling(void)
{
    pid_t tracee = fork();
    if (tracee == 0)
        _exit(pause());
    pid_t tracer = fork();
    if (tracer == 0)
        _exit(ptrace(PTRACE_SEIZE, tracee, 0, 0) != 0);
    int status = 1;
    waitpid(tracer, &status, 0);
    if (tracee > 0)
        kill(tracee, SIGKILL);
    return status != 0;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "perf") == 0)
        return open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, false);
    if (argc > 1 && strcmp(argv[1], "kernel") == 0)
        return open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, true);
    if (argc > 1 && strcmp(argv[1], "pmu") == 0)
        return open_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, false);
    if (argc > 1 && strcmp(argv[1], "breakpoint") == 0)
        return open_breakpoint();
    return trace_sibling();
}
