#include "counters/pmu/permissions.h"

#include "counters/pmu/perf.h"
#include "counters/pmu/sysfs.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

const char permissions_no_pmu[] =
    "The kernel shows no PMU, so there are no hardware counts. Most virtual machines hide it; on "
    "an Arm board the device tree may leave it disabled.";

struct permissions permissions_probe(enum permissions_need need)
{
    struct encoding clock = {.type = PERF_TYPE_SOFTWARE,
                             .config = PERF_COUNT_SW_CPU_CLOCK,
                             .user = true,
                             .kernel = need != NEED_OWN_PROGRAM};
    /* The greatest need first: the kernel takes 6 ms to prepare for the first event of a thread. */
    int fd = perf_open(&clock, PERF_ANY, sched_getcpu(), OPEN_STOPPED);
    if (fd < 0 && need != NEED_SYSTEM)
        fd = perf_open(&clock, PERF_SELF, PERF_ANY, OPEN_STOPPED);
    if (fd >= 0)
        close(fd);
    g_autofree char *paranoid = sysfs_read("/proc/sys", "kernel/perf_event_paranoid");
    return (struct permissions){.need = need,
                                .refusal = fd < 0 ? -fd : 0,
                                .paranoid = paranoid ? (int)g_ascii_strtoll(paranoid, NULL, 10) : 0,
                                .seccomp = prctl(PR_GET_SECCOMP) > 0};
}

char *permissions_explain(struct permissions permissions)
{
    static const struct {
        const char *what;
        int most_paranoid;
    } needs[] = {{"your own programs", 2}, {"the kernel's work", 1}, {"the whole system", 0}};
    if (!permissions.refusal)
        return NULL;
    /* The kernel's own check answers EACCES; container runtimes' filters, EPERM or ENOSYS. */
    bool too_paranoid = permissions.paranoid > needs[permissions.need].most_paranoid;
    if (too_paranoid &&
        (permissions.refusal == EACCES || (permissions.refusal == EPERM && !permissions.seccomp)))
        return g_strdup_printf("kernel.perf_event_paranoid is %d, which forbids measuring %s. Run "
                               "as root or with CAP_PERFMON, or: sudo sysctl "
                               "kernel.perf_event_paranoid=%d",
                               permissions.paranoid, needs[permissions.need].what,
                               needs[permissions.need].most_paranoid);
    if (permissions.seccomp)
        return g_strdup_printf("perf_event_open fails (%s) under a seccomp filter, as in most "
                               "containers. With Docker, add --cap-add PERFMON.",
                               g_strerror(permissions.refusal));
    if (permissions.refusal == ENOSYS)
        return g_strdup("This kernel has no perf_event. It needs CONFIG_PERF_EVENTS.");
    return g_strdup_printf("perf_event_open fails (%s), though perf_event_paranoid allows it. A "
                           "security module such as SELinux may forbid it.",
                           g_strerror(permissions.refusal));
}
