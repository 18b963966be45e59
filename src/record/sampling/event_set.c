#include "record/sampling/event_set.h"

#include "base/error.h"
#include "counters/pmu/perf.h"
#include "counters/pmu/permissions.h"
#include "window/proc/proc.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    ALL_RINGS_BYTES = 8 << 20, /* what a user may lock, since Linux 5.16 */
    FEW_CPUS = 8,              /* that any program may be taken to use */
};

static void close_descriptor(void *fd)
{
    close(*(int *)fd);
}

struct event_set *event_set_new(const struct sampled_program *program, bool may_follow_cpus)
{
    struct event_set *set = g_new(struct event_set, 1);
    *set = (struct event_set){.pids = proc_family(program->pid),
                              .rings = g_array_new(false, false, sizeof(struct ring)),
                              .tids = g_array_new(false, false, sizeof(pid_t)),
                              .ring_of = g_hash_table_new(NULL, NULL),
                              .descriptors = g_array_new(false, false, sizeof(int)),
                              .timers = g_array_new(false, false, sizeof(int)),
                              .counters = g_array_new(false, false, sizeof(int))};
    g_array_set_clear_func(set->rings, ring_close);
    g_array_set_clear_func(set->counters, close_descriptor);
    g_array_set_clear_func(set->descriptors, close_descriptor);
    for (guint i = 0; i < set->pids->len; i++) {
        g_autoptr(GArray) own = proc_threads(g_array_index(set->pids, pid_t, i));
        g_array_append_vals(set->tids, own->data, own->len);
    }
    set->follows_cpus = may_follow_cpus &&
                        sysconf(_SC_NPROCESSORS_ONLN) <= MAX(FEW_CPUS, (long)set->tids->len) &&
                        !permissions_probe(NEED_SYSTEM).refusal;
    if (set->follows_cpus)
        g_array_append_vals(g_array_set_size(set->tids, 0), &(pid_t){PERF_ANY}, 1);
    set->round_us = sampler_round_us(program);
    set->starts_at_exec = !program->is_running && !set->follows_cpus;
    perf_raise_file_limit();
    unsigned cpus = sysconf(_SC_NPROCESSORS_ONLN);
    size_t wanted = MAX(ALL_RINGS_BYTES >> g_bit_storage(cpus - 1), RING_BYTES);
    set->ring_bytes = ring_largest(cpus, wanted);
    set->has_small_rings = set->ring_bytes < wanted;
    return set;
}

void event_set_free(struct event_set *set)
{
    g_array_unref(set->pids);
    g_array_unref(set->tids);
    g_array_unref(set->timers);
    g_array_unref(set->counters);
    g_array_unref(set->descriptors);
    g_array_unref(set->rings);
    g_hash_table_unref(set->ring_of);
    g_free(set);
}

/* Takes over `fd`. */
static bool connect_to_ring(struct event_set *set, int fd, int cpu, GError **error)
{
    int ring_fd = GPOINTER_TO_INT(g_hash_table_lookup(set->ring_of, GINT_TO_POINTER(cpu))) - 1;
    if (ring_fd >= 0) {
        ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd);
        g_array_append_val(set->descriptors, fd);
        return true;
    }
    struct ring ring;
    if (!ring_open(&ring, fd, set->ring_bytes, error))
        return false;
    g_array_append_val(set->rings, ring);
    g_hash_table_insert(set->ring_of, GINT_TO_POINTER(cpu), GINT_TO_POINTER(fd + 1));
    return true;
}

/* A thread may have ended, and a child may have become another user's. */
static bool may_be_skipped(int refusal)
{
    return refusal == ESRCH || refusal == EACCES || refusal == EPERM;
}

bool event_set_add(struct event_set *set, struct perf_event_attr attr, int cpu, GError **error)
{
    attr.disabled = attr.enable_on_exec = set->starts_at_exec;
    attr.inherit = !set->follows_cpus;
    attr.exclude_idle = set->follows_cpus;
    int refusal = ESRCH;
    bool has_any = false;
    for (guint i = 0; i < set->tids->len && may_be_skipped(refusal); i++) {
        int fd = perf_open_attr(&attr, g_array_index(set->tids, pid_t, i), cpu);
        refusal = fd < 0 ? -fd : refusal;
        if (fd < 0)
            continue;
        if (attr.pinned)
            g_array_append_val(set->counters, fd);
        else if (!connect_to_ring(set, fd, cpu, error))
            return false;
        if (attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_CPU_CLOCK)
            g_array_append_val(set->timers, fd);
        has_any = true;
    }
    return (has_any && may_be_skipped(refusal)) ||
           failure(error, "cannot sample: %s", g_strerror(refusal));
}

uint64_t event_set_count(const struct event_set *set)
{
    uint64_t sum = 0;
    for (guint i = 0; i < set->counters->len; i++) {
        uint64_t count;
        if (read(g_array_index(set->counters, int, i), &count, sizeof count) != sizeof count)
            return 0;
        sum += count;
    }
    return sum;
}

void event_set_run_timers(const struct event_set *set, bool are_running)
{
    for (guint i = 0; i < set->timers->len; i++)
        ioctl(g_array_index(set->timers, int, i),
              are_running ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}
