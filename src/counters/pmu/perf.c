#include "counters/pmu/perf.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

int perf_open_in_group(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
    attr->size = sizeof *attr;
    int fd = (int)syscall(SYS_perf_event_open, attr, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int perf_open_attr(struct perf_event_attr *attr, pid_t pid, int cpu)
{
    return perf_open_in_group(attr, pid, cpu, -1);
}

int perf_open(const struct encoding *encoding, pid_t pid, int cpu, unsigned flags)
{
    struct perf_event_attr attr = {
        .type = encoding->type,
        .config = encoding->config,
        .config1 = encoding->config1,
        .config2 = encoding->config2,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .exclude_user = !encoding->user,
        .exclude_kernel = !encoding->kernel,
        .exclude_hv = !encoding->kernel,
        .pinned = !!(flags & OPEN_PINNED),
        .disabled = !!(flags & (OPEN_AT_EXEC | OPEN_STOPPED)),
        .enable_on_exec = !!(flags & OPEN_AT_EXEC),
        .inherit = !!(flags & OPEN_AT_EXEC),
    };
    return perf_open_attr(&attr, pid, cpu);
}

void perf_start(int fd)
{
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
}

bool perf_read(int fd, struct raw_count *raw)
{
    return read(fd, raw, sizeof *raw) == sizeof *raw;
}

bool perf_refusal_state(int cause, enum state *state)
{
    switch (cause) {
    case EACCES:
    case EPERM:
        *state = STATE_NOT_PERMITTED;
        return true;
    case ENOSPC:
    case EBUSY:
        *state = STATE_NO_COUNTER;
        return true;
    case ENOENT:
    case ENODEV:
    case ENXIO:
    case EINVAL:
    case EOPNOTSUPP:
    case ENOSYS:
        *state = STATE_NOT_SUPPORTED;
        return true;
    default:
        return false;
    }
}

void perf_raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}
