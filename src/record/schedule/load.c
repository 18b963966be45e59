#include "record/schedule/load.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* The average starts from an idle machine, since a program's own start crowds the first rounds. */
static const double AVERAGED_SECONDS = 0.16;

/* Even on a spare core, work takes some of the program's caches and bandwidth. */
static const double SPARE_CPU_PRICE = 0.05;

static const double NOTABLE_WAIT = 0.25; /* for a CPU, over the time on one */

static double cpu_seconds_of(int who)
{
    struct rusage usage;
    getrusage(who, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static unsigned runnable_threads(void)
{
    g_autofree char *text = NULL;
    unsigned runnable = 0;
    if (g_file_get_contents("/proc/loadavg", &text, NULL, NULL))
        sscanf(text, "%*s %*s %*s %u", &runnable);
    return runnable;
}

/* This also shows a cpuset or a quota that is used up, on a machine with CPUs to spare. */
static bool waits_for_cpu(struct load *load, pid_t busy)
{
    struct proc_schedule lately = proc_watch(&load->watch, busy);
    return (double)lately.waited_ns > NOTABLE_WAIT * (double)lately.ran_ns;
}

static void count_cpus(struct load *load)
{
    cpu_set_t allowed;
    load->online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
    load->allowed_cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                             ? (unsigned)CPU_COUNT(&allowed)
                             : load->online_cpus;
}

double load_measure(struct load *load, pid_t busy, unsigned own_threads, double elapsed_seconds)
{
    double before = load->cpu_seconds;
    load->cpu_seconds = cpu_seconds_of(RUSAGE_SELF) + cpu_seconds_of(RUSAGE_CHILDREN);
    if (load->rounds++ == 0) {
        count_cpus(load);
        before = load->cpu_seconds;
    }
    unsigned runnable = runnable_threads();
    bool is_crowded = waits_for_cpu(load, busy) || runnable >= load->online_cpus + own_threads;
    bool is_queued = runnable > load->online_cpus + own_threads;
    /* linefill's own threads come and go, and crowd single rounds. While its workers run, only a
     * queue shows that others want the CPUs too. */
    bool stays_crowded = is_crowded && load->was_crowded,
         stays_queued = is_queued && load->was_queued;
    load->was_crowded = is_crowded;
    load->was_queued = is_queued;
    double part =
        own_threads > 1 && !stays_queued ? 0 : 1 - exp(-elapsed_seconds / AVERAGED_SECONDS);
    load->crowding += part * (stays_crowded - load->crowding);
    load->queueing += part * (stays_queued - load->queueing);
    return load->cpu_seconds - before;
}

/* A thread that loses its CPU also holds up one that waits for it, such as its client. That leaves
 * a second CPU idle, unless other threads are in line for it. */
double load_cpu_price(const struct load *load)
{
    return MAX(load->crowding, SPARE_CPU_PRICE) * MIN((2 - load->queueing) / load->allowed_cpus, 1);
}
