#include "record/sampling/trigger.h"

#include "base/error.h"
#include "counters/pmu/permissions.h"
#include "counters/pmu/selftest.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

enum {
    /* A prime, so that it does not keep step with a loop. At 30 M misses a second it gives 3,000
     * samples. A rate would sample a phase with few misses as often as one with many. */
    MISSES_PER_SAMPLE = 10007,
    PRECISE_NO_SKID = 2, /* perf's :pp */
    NS_PER_SECOND = 1000000000,
    FAULT_SAMPLES_A_SECOND = 251,
    MOST_STACK_BYTES = 16384,
    STACK_BYTES_PER_SECOND = 16 << 20, /* on one CPU */
    RING_LASTS_ROUNDS = 3,
    TRIAL_PERIOD = 100000, /* cycles */
    TRIAL_PERIODS = 20,
    LONGEST_TRIAL_US = 200000,
};

struct opening {
    enum trigger trigger;
    const GPtrArray *pmus;
    unsigned hertz;
    struct trigger_events *events;
};

static const char *event_name(enum trigger trigger, const struct pmu *pmu)
{
    if (trigger == TRIGGER_MEMORY)
        return pmu->table && pmu->table->precise ? pmu->table->precise->name : NULL;
    return trigger == TRIGGER_CYCLES ? "cycles" : "cpu-clock";
}

static bool counts(const struct counter *counter)
{
    struct selftest *selftest = selftest_new();
    enum verdict verdict = selftest_quick(selftest, counter);
    selftest_free(selftest);
    return verdict == VERDICT_WORKS;
}

static bool encode(const char *name, const GPtrArray *pmus, const struct pmu *pmu,
                   struct encoding *encoding)
{
    struct plan *plan = plan_new(pmus, false);
    plan_add(plan, NULL, name, NULL);
    selftest_avoid_held_counters(plan);
    bool works = false;
    for (unsigned i = 0; i < plan->counters->len; i++) {
        const struct counter *counter = plan->counters->pdata[i];
        if (counter->pmu && counter->pmu != pmu)
            continue;
        *encoding = counter->encoding;
        works = !counter->pmu || counts(counter);
    }
    plan_free(plan);
    return works;
}

static bool trial_has_sample(const struct ring *ring)
{
    int64_t deadline_us = g_get_monotonic_time() + LONGEST_TRIAL_US;
    uint64_t count = 0;
    while (ring_is_empty(ring) && count < TRIAL_PERIODS * TRIAL_PERIOD &&
           g_get_monotonic_time() < deadline_us && read(ring->fd, &count, sizeof count) > 0)
        for (volatile unsigned spins = 0; spins < TRIAL_PERIOD / 4; spins++)
            continue;
    return !ring_is_empty(ring);
}

/* A PMU whose interrupt is missing from the device tree, or that a hypervisor does not pass on,
 * counts well and gives no samples. */
static bool interrupts(const struct pmu *pmu, struct encoding cycles)
{
    cpu_set_t before, own;
    CPU_ZERO(&own);
    for (unsigned i = 0; i < pmu->cpus->len; i++)
        CPU_SET(g_array_index(pmu->cpus, int, i), &own);
    if (sched_getaffinity(0, sizeof before, &before) != 0 ||
        sched_setaffinity(0, sizeof own, &own) != 0)
        return true; /* it cannot be tried */
    struct perf_event_attr attr = {.type = cycles.type,
                                   .config = cycles.config,
                                   .sample_period = TRIAL_PERIOD,
                                   .exclude_kernel = true,
                                   .exclude_hv = true};
    struct ring ring;
    int fd = perf_open_attr(&attr, PERF_SELF, PERF_ANY);
    bool is_open = fd >= 0 && ring_open(&ring, fd, sysconf(_SC_PAGESIZE), NULL);
    bool has_sample = is_open && trial_has_sample(&ring);
    if (is_open)
        ring_close(&ring);
    sched_setaffinity(0, sizeof before, &before);
    return has_sample;
}

static uint32_t stack_bytes_for(const struct opening *opening)
{
    const struct event_set *set = opening->events->set;
    size_t per_second =
        MIN(set->ring_bytes / RING_LASTS_ROUNDS * (size_t)(G_USEC_PER_SEC / set->round_us),
            STACK_BYTES_PER_SECOND);
    return CLAMP(per_second / opening->hertz, 8, MOST_STACK_BYTES) / 8 * 8;
}

static struct perf_event_attr attr_for(const struct opening *opening, struct encoding encoding)
{
    enum trigger trigger = opening->trigger;
    const uint64_t periods[] = {MISSES_PER_SAMPLE, opening->hertz, NS_PER_SECOND / opening->hertz};
    bool has_stacks = frame_registers.perf_mask && trigger != TRIGGER_MEMORY;
    return (struct perf_event_attr){
        .type = encoding.type,
        .config = encoding.config,
        .sample_period = periods[trigger],
        .freq = trigger == TRIGGER_CYCLES,
        .precise_ip = trigger == TRIGGER_MEMORY ? PRECISE_NO_SKID : 0,
        .sample_type =
            PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
            PERF_SAMPLE_PERIOD |
            (has_stacks ? PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER
                        : 0),
        .sample_regs_user = has_stacks ? frame_registers.perf_mask : 0,
        .sample_stack_user = has_stacks ? stack_bytes_for(opening) : 0,
        .exclude_callchain_kernel = true,
        .sample_id_all = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .exclude_kernel = !opening->events->samples_kernel,
        .exclude_hv = true,
    };
}

/* A recording can do without them. */
static void add_faults(const struct opening *opening, struct perf_event_attr attr, int cpu)
{
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_PAGE_FAULTS;
    attr.freq = true;
    attr.sample_freq = FAULT_SAMPLES_A_SECOND;
    event_set_add(opening->events->set, attr, cpu, NULL);
}

static bool count_instructions(const struct opening *opening, const struct pmu *pmu)
{
    struct encoding encoding;
    bool is_counting = encode("instructions", opening->pmus, pmu, &encoding);
    for (unsigned i = 0; is_counting && i < pmu->cpus->len; i++)
        is_counting = event_set_add(
            opening->events->set,
            (struct perf_event_attr){encoding.type, .config = encoding.config, .pinned = true,
                                     .exclude_kernel = true, .exclude_hv = true},
            g_array_index(pmu->cpus, int, i), NULL);
    return is_counting;
}

/* Mappings, names and forks have an event of their own, which goes on while the timers are off. */
static bool open_on_cpu(const struct opening *opening, struct perf_event_attr attr, int cpu,
                        GError **error)
{
    struct event_set *set = opening->events->set;
    if (opening->trigger == TRIGGER_TIMER) {
        if (!event_set_add(set, attr, cpu, error))
            return false;
        attr.config = PERF_COUNT_SW_DUMMY;
    }
    struct perf_event_attr following = attr;
    following.mmap = following.mmap2 = following.comm = following.comm_exec = following.task = true;
    if (!event_set_add(set, following, cpu, error))
        return false;
    if (opening->trigger != TRIGGER_MEMORY)
        add_faults(opening, attr, cpu);
    return true;
}

static bool open_on_pmu(const struct opening *opening, const struct pmu *pmu, GError **error)
{
    const char *name = event_name(opening->trigger, pmu);
    struct encoding encoding, cycles;
    if (!pmu->present && opening->trigger != TRIGGER_TIMER)
        return failure(error, "the kernel shows no PMU. Use -e timer");
    /* The small cores of a hybrid CPU may have no such event. */
    opening->events->leaves_out_cores |= !name;
    if (!name)
        return true;
    opening->events->name = opening->events->name ? opening->events->name : name;
    if (!encode(name, opening->pmus, pmu, &encoding))
        return failure(error, "%s does not count on %s. See `linefill doctor`, or use -e timer",
                       name, pmu_title(pmu));
    if (opening->trigger != TRIGGER_TIMER && encode("cycles", opening->pmus, pmu, &cycles) &&
        !interrupts(pmu, cycles))
        return failure(error, "the PMU of %s counts, but never interrupts. Use -e timer",
                       pmu_title(pmu));
    struct perf_event_attr attr = attr_for(opening, encoding);
    for (unsigned i = 0; i < pmu->cpus->len; i++)
        if (!open_on_cpu(opening, attr, g_array_index(pmu->cpus, int, i), error))
            return false;
    opening->events->counts_instructions =
        opening->events->counts_instructions && count_instructions(opening, pmu);
    return true;
}

struct trigger_events *trigger_open(enum trigger trigger, const GPtrArray *pmus,
                                    const struct sampled_program *program, unsigned hertz,
                                    GError **error)
{
    struct trigger_events *events = g_new0(struct trigger_events, 1);
    events->set = event_set_new(program, trigger == TRIGGER_TIMER);
    /* Both need what only the ISAs with windows give: the user's registers, and counts to scale. */
    events->samples_kernel = frame_registers.perf_mask && trigger != TRIGGER_MEMORY &&
                             !permissions_probe(NEED_KERNEL).refusal;
    events->counts_instructions = frame_registers.perf_mask && trigger == TRIGGER_CYCLES;
    struct opening opening = {trigger, pmus, hertz, events};
    bool is_open = true;
    for (unsigned i = 0; is_open && i < pmus->len; i++)
        is_open = open_on_pmu(&opening, pmus->pdata[i], error);
    if (is_open && !events->name)
        is_open = failure(error, "no precise memory event is known for %s. Use -e cycles",
                          pmu_title(pmus->pdata[0]));
    if (!is_open)
        g_clear_pointer(&events, trigger_close);
    return events;
}

void trigger_close(struct trigger_events *events)
{
    event_set_free(events->set);
    g_free(events);
}
